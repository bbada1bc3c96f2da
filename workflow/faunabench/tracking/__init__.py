"""Trackers, and the cues that they take from pixels."""
