"""MOTRv2 (Zhang et al. 2023): a query follows each animal, and a detector proposes new ones."""
