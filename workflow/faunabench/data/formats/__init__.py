"""A module for each file format. Those of labelled stills are listed in `data/datasets.py`."""
