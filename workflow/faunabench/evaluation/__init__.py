"""Scores for detectors and trackers."""
