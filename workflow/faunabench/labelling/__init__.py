"""The labelling loop: which frames are worth labelling next."""
