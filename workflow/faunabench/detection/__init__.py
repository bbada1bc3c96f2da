"""Detector recipes, training and inference."""
