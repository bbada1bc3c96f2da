"""The names by which users, cache files and the workflow know the cues."""

from faunabench.tracking.method import Motion

EMBEDDINGS = "embeddings"
DEFAULT_EMBEDDER = "resnet18.a1_in1k"
PATCHES = "patches"  # as an embedder: the pixels themselves, turned to the body's axis
OWN = "own"  # as an embedder: a model of patches, learned from each video
BOXMOT = "boxmot-"  # marks the installed boxmot's own estimators
BOXMOT_ESTIMATORS = ("sof", "ecc", "orb", "sift")
MOTIONS = {
    "sof": Motion("sof"),
    "sof-static": Motion("sof", static_corners=True),
    "ecc": Motion("ecc"),
    **{BOXMOT + name: Motion(BOXMOT + name) for name in BOXMOT_ESTIMATORS},
}


def motion_name(motion: Motion) -> str:
    """Its key in MOTIONS."""
    static = motion.estimator == "sof" and motion.static_corners
    return "sof-static" if static else motion.estimator


def motion_cue(motion: Motion) -> str:
    """A word that differs whenever the estimate could: sof, sof-static-0.1, ..."""
    return motion_name(motion) + (f"-{float(motion.mask_above)}" if motion.mask_above else "")
