"""The names by which users, cache files and the workflow know the cues."""

from faunabench.tracking.method import Motion

EMBEDDINGS = "embeddings"
DEFAULT_EMBEDDER = "resnet18.a1_in1k"
MOTIONS = {
    "sof": Motion("sof"),
    "sof-static": Motion("sof", static_corners=True),
    "ecc": Motion("ecc"),
}


def motion_name(motion: Motion) -> str:
    static = motion.estimator == "sof" and motion.static_corners
    return "sof-static" if static else motion.estimator
