"""Constant-velocity Kalman filters.

No noise model here ties a box's centre to its shape, so each is a filter of four states. The
measurement noise is diagonal, so coordinates are measured one at a time and nothing is inverted.
"""

import math

import numpy as np

from faunabench.common.compiled import part
from faunabench.tracking.core.geometry import centred, place_centred
from faunabench.tracking.core.records import Four, Record

# What is filtered besides the centre: aspect and height, width and height, or area and aspect.
XYAH, XYWH, XYSR = range(3)
POSITION_NOISE, VELOCITY_NOISE = 1 / 20, 1 / 160  # standard deviations, as shares of the box's size


@part
def measure(box: Record, model: int) -> Four:
    x, y, width, height = centred(box)
    if model == XYAH:
        return x, y, width / height, height
    if model == XYSR:
        return x, y, width * height, width / (height + 1e-6)
    return x, y, width, height


@part
def read_box(track: Record, model: int) -> None:
    """Put the track's box, and its search window, where its filter says."""
    mean = track.filter.mean
    width, height = mean[1, 0], mean[1, 1]
    if model == XYAH:
        width *= height
    elif model == XYSR:
        width = math.sqrt(width * height)
        height = mean[1, 0] / width
    place_centred(track.box, mean[0, 0], mean[0, 1], width, height)
    track.window = track.box


@part
def noise(kalman: Record, model: int, share: float, of_aspect: float) -> Four:
    """The variances of XYAH or XYWH, whose deviations are a share of the state's size."""
    across, down = (share * kalman.mean[1, 0]) ** 2, (share * kalman.mean[1, 1]) ** 2
    if model == XYAH:
        return down, down, of_aspect * of_aspect, down
    return across, down, across, down


@part
def start(track: Record, box: Record, model: int) -> None:
    kalman, measured = track.filter, measure(box, model)
    for k in range(4):
        kalman.mean[k // 2, k % 2], kalman.mean[k // 2, 2 + k % 2] = measured[k], 0.0
    for k in range(32):
        kalman.covariance[k // 16, k // 4 % 4, k % 4] = 0.0
    if model == XYSR:
        _add_noise(kalman, (10.0, 10.0, 10.0, 10.0), (1e4, 1e4, 1e4, 0.0))
    else:
        position = noise(kalman, model, 2 * POSITION_NOISE, 1e-2)
        _add_noise(kalman, position, noise(kalman, model, 10 * VELOCITY_NOISE, 1e-5))
    read_box(track, model)


@part
def predict(track: Record, model: int) -> None:
    """Advance an XYAH or XYWH track by one frame."""
    position = noise(track.filter, model, POSITION_NOISE, 1e-2)
    advance(track.filter, position, noise(track.filter, model, VELOCITY_NOISE, 1e-5))
    read_box(track, model)


@part
def correct(track: Record, box: Record, model: int, trust: float) -> None:
    """Show an XYAH or XYWH track its detection. The noise shrinks as `trust` goes from 0 to 1."""
    doubt = max(1 - trust, 0.0)
    variances = noise(track.filter, model, doubt * POSITION_NOISE, doubt * 0.1)
    update(track.filter, measure(box, model), variances)
    read_box(track, model)


@part
def advance(kalman: Record, position_noise: Four, velocity_noise: Four) -> None:
    mean, p = kalman.mean, kalman.covariance
    for plane in range(2):
        for i in range(2):
            mean[plane, i] += mean[plane, i + 2]
            for j in range(4):
                p[plane, i, j] += p[plane, i + 2, j]
        for i in range(4):
            for j in range(2):
                p[plane, i, j] += p[plane, i, j + 2]
    _add_noise(kalman, position_noise, velocity_noise)


@part
def update(kalman: Record, measured: Four, variances: Four) -> None:
    mean, p = kalman.mean, kalman.covariance
    for axis in range(2):
        for plane in range(2):
            row = p[plane, axis, 0], p[plane, axis, 1], p[plane, axis, 2], p[plane, axis, 3]
            precision = 1 / (p[plane, axis, axis] + variances[2 * plane + axis])
            surprise = (measured[2 * plane + axis] - mean[plane, axis]) * precision
            for i in range(4):
                mean[plane, i] += row[i] * surprise
                for j in range(4):
                    p[plane, i, j] -= row[i] * row[j] * precision


@part
def follow_camera(track: Record, warp: np.ndarray) -> None:
    """Warp an XYWH track as BoT-SORT does: the linear part acts on every pair of states."""
    a, b, c, d = warp[0, 0], warp[0, 1], warp[1, 0], warp[1, 1]
    mean, p = track.filter.mean, track.filter.covariance
    for plane in range(2):
        for x in range(0, 4, 2):
            u, v = mean[plane, x], mean[plane, x + 1]
            mean[plane, x], mean[plane, x + 1] = a * u + b * v, c * u + d * v
            for k in range(4):
                u, v = p[plane, x, k], p[plane, x + 1, k]
                p[plane, x, k], p[plane, x + 1, k] = a * u + b * v, c * u + d * v
            for k in range(4):
                u, v = p[plane, k, x], p[plane, k, x + 1]
                p[plane, k, x], p[plane, k, x + 1] = a * u + b * v, c * u + d * v
        for i in range(4):  # rounding must not build up into asymmetry
            for j in range(i):
                p[plane, i, j] = p[plane, j, i]
    mean[0, 0] += warp[0, 2]
    mean[0, 1] += warp[1, 2]
    read_box(track, XYWH)


@part
def _add_noise(kalman: Record, position: Four, velocity: Four) -> None:
    for plane in range(2):
        for axis in range(2):
            kalman.covariance[plane, axis, axis] += position[2 * plane + axis]
            kalman.covariance[plane, axis + 2, axis + 2] += velocity[2 * plane + axis]
