"""Simulated scenes. Each gives a video's truth and its pictures; `simulate` writes them."""
