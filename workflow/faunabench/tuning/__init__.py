"""Searching for the parameters that give a tracker its best HOTA."""
