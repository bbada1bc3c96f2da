"""Co-DINO (Zong et al. 2023): DINO, trained together with one-to-many auxiliary heads.

Attribute names of the modules here are the keys of the published checkpoints.
"""
