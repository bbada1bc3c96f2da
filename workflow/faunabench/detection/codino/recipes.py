"""The two Co-DINO detectors, as plain data."""

from typing import Any

from faunabench.detection.recipe import Declaration, training_parameters

_FAMILY = "faunabench.detection.codino.family:CoDino"

_SWIN_L: dict[str, Any] = {
    "swin": {
        "patch_size": 4,
        "embed_dims": 192,
        "depths": [2, 2, 18, 2],
        "num_heads": [6, 12, 24, 48],
        "window_size": 12,
        "drop_path_rate": 0.3,
    },
    "width": 256,  # of the neck, the transformer and the auxiliary heads
    "heads": 8,
    "points": 4,  # that each head of deformable attention samples on each level
    "feedforward": 2048,
    "encoder_layers": 6,
    "decoder_layers": 6,
    "queries": 900,
    "denoised_boxes": 500,  # each gives a positive and a negative query
    "positive_queries": 300,  # at most, from each auxiliary head
    "anchor_scale": 1.0,
    "proposals_per_level": 4000,
    "rois": 512,
    "roi_width": 1024,
    "max_boxes": 300,
    "recompute": True,  # activation checkpointing in the backbone and the encoder
    "zoom": 0.5,  # training images are within this fraction of `size`
    "crop_chance": 0.5,
    "optimizer": "adamw",
    "max_grad_norm": 0.1,
}

_TINY = _SWIN_L | {
    "swin": {
        "patch_size": 8,
        "embed_dims": 32,
        "depths": [2, 2, 1, 1],
        "num_heads": [1, 2, 4, 8],
        "window_size": 6,
        "mlp_ratio": 2,
        "drop_path_rate": 0.0,
    },
    "width": 64,
    "heads": 4,
    "points": 2,
    "feedforward": 128,
    "encoder_layers": 1,
    "decoder_layers": 3,
    "queries": 100,
    "denoised_boxes": 50,
    "positive_queries": 50,
    "anchor_scale": 0.5,
    "proposals_per_level": 500,
    "rois": 128,
    "roi_width": 128,
    "max_boxes": 100,
    "recompute": False,
    "zoom": 0.0,
    "crop_chance": 0.0,
    "optimizer": "muon",
}

DETECTORS = {
    "codino": Declaration(
        _FAMILY,
        training_parameters(epochs=100, size=960, batch=4, lr=2.5e-5),
        _SWIN_L,
        starting_point="https://download.openmmlab.com/mmdetection/v3.0/codetr/"
        "co_dino_5scale_swin_large_16e_o365tococo-614254c9.pth",
    ),
    "codino-tiny": Declaration(
        _FAMILY, training_parameters(epochs=60, size=384, batch=1, lr=2e-3, init="none"), _TINY
    ),
}
