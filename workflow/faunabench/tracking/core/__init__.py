"""The compiled parts that the trackers share."""
