"""Estimating how the camera moved between frames."""

import logging
from collections.abc import Iterable, Iterator

import cv2
import numpy as np
lazy from boxmot.motion.cmc import create_cmc
lazy from boxmot.utils import logger

from faunabench.common.optional import require_boxmot
from faunabench.data.boxes import Boxes
from faunabench.tracking.cue_names import BOXMOT
from faunabench.tracking.method import Motion

SCALE = 0.1
LEAST_SIDE = 192  # pixels: what that scale leaves of the full HD frames that it was chosen for
BORDER = 0.02
ECC_STOP = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 100, 1e-5)


def estimate_motion(frames: Iterable[np.ndarray], detections: Boxes, motion: Motion) -> np.ndarray:
    """Return (n_frames, 2, 3) warps, in pixels, from each frame's predecessor to it.

    `frames` has a BGR image for each frame of `detections`. A failed estimate is the identity.
    """
    warps = np.tile(np.eye(2, 3), (detections.n_frames, 1, 1))
    animals = detections
    if motion.mask_above:
        animals = detections.select(detections.scores > motion.mask_above)
    estimate = _boxmot_warps if motion.estimator.startswith(BOXMOT) else _own_warps
    for index, warp in enumerate(estimate(frames, animals, motion)):
        if warp is not None:
            warps[index] = warp
    return warps


def _boxmot_warps(
    frames: Iterable[np.ndarray], animals: Boxes, motion: Motion
) -> Iterator[np.ndarray | None]:
    require_boxmot(motion.estimator)

    logger.setLevel(logging.ERROR)  # it warns of every frame that gives no estimate
    estimator, xyxy = create_cmc(motion.estimator.removeprefix(BOXMOT)), animals.xyxy.astype("f4")
    for index, frame in enumerate(frames):
        yield estimator.apply(frame, xyxy[animals.rows(index)])


def _own_warps(
    frames: Iterable[np.ndarray], animals: Boxes, motion: Motion
) -> Iterator[np.ndarray | None]:
    xyxy = animals.xyxy
    if not motion.static_corners:  # boxmot 11.0.6 lets negative edges index from the far side
        xyxy = xyxy.clip(0)
    previous = corners = None
    for index, frame in enumerate(frames):
        grey, scale = _shrink(frame, motion)
        warp = None
        if previous is not None and motion.estimator == "ecc":
            warp = _correlate(previous, grey)
        elif previous is not None and corners is not None:
            warp, corners = _follow(previous, grey, corners)
        yield None if warp is None else warp / [1, 1, scale]
        if motion.estimator == "sof" and (corners is None or not motion.static_corners):
            corners = _background_corners(grey, xyxy[animals.rows(index)] * scale)
        previous = grey


def _shrink(frame: np.ndarray, motion: Motion) -> tuple[np.ndarray, float]:
    """A small grey image and its scale. Plain sof averages pixels, since aliasing moves corners."""
    scale, sampling = SCALE, cv2.INTER_LINEAR
    if motion.estimator == "sof" and not motion.static_corners:
        scale, sampling = min(1, max(SCALE, LEAST_SIDE / max(frame.shape))), cv2.INTER_AREA
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=sampling), scale


def _correlate(previous: np.ndarray, current: np.ndarray) -> np.ndarray | None:
    """The rotation and shift with the best enhanced correlation coefficient."""
    start, no_mask = np.eye(2, 3, dtype=np.float32), np.empty(0, np.uint8)
    try:
        return cv2.findTransformECC(
            previous, current, start, cv2.MOTION_EUCLIDEAN, ECC_STOP, no_mask, 1
        )[1]
    except cv2.error:  # it did not converge
        return None


def _background_corners(grey: np.ndarray, animals_xyxy: np.ndarray) -> np.ndarray | None:
    height, width = grey.shape
    mask = np.zeros_like(grey)
    mask[
        int(BORDER * height) : int((1 - BORDER) * height),
        int(BORDER * width) : int((1 - BORDER) * width),
    ] = 255
    for left, top, right, bottom in animals_xyxy.astype(int):
        mask[top:bottom, left:right] = 0
    return cv2.goodFeaturesToTrack(grey, 3000, 0.01, 1, mask=mask, blockSize=3)


def _follow(
    previous: np.ndarray, current: np.ndarray, corners: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray]:
    """Fit a similarity to the corners' optical flow. Also return the corners that were found."""
    if len(corners) < 2:
        return None, corners
    moved, status, _ = cv2.calcOpticalFlowPyrLK(previous, current, corners, np.empty(0))
    found = status[:, 0] == 1
    if found.sum() < 2:
        return None, corners[found]
    return cv2.estimateAffinePartial2D(corners[found], moved[found])[0], corners[found]
