"""Each module's `races()` sets some features against their peers.

A timed process imports the module too, so libraries are imported lazily.
"""
