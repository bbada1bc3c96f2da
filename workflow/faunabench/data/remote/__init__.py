"""Published datasets and weights: what they hold, and bringing them here verified."""
