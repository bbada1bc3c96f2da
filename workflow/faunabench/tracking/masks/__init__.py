"""Masks for McByte. They need the `mcbyte` extra."""
