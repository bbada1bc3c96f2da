"""Training on one device or many. Only `batches` and `detector` know about detectors."""
