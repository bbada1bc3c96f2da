"""MOTIP (Gao et al. 2025): a detector, and a decoder that names each box from recent frames."""
