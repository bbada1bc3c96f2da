"""The Deformable DETR (Zhu et al. 2021) that both trackers are built on, and its losses."""
