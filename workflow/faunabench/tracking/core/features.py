"""A track's appearance: a moving average of its detections' embeddings."""

import math

import numpy as np

from faunabench.common.compiled import part, vectorised_part
from faunabench.tracking.core.records import Record


@vectorised_part
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return np.float64(total)


@part
def inverse_length(squared: float) -> float:
    """An embedding of zeros stays zero, and so resembles nothing."""
    return 1 / math.sqrt(squared) if squared > 0 else 0.0


@part
def normalise(detections: np.ndarray, embeddings: np.ndarray) -> None:
    for detection in detections:
        embedding = embeddings[detection.row]
        detection.scale = inverse_length(dot(embedding, embedding))


@part
def likeness(
    features: np.ndarray, track: Record, embeddings: np.ndarray, detection: Record
) -> float:
    """The cosine between a track's appearance and a normalised detection's."""
    return dot(features[track.slot, 0], embeddings[detection.row]) * detection.scale


@part
def adopt(features: np.ndarray, track: Record, embeddings: np.ndarray, detection: Record) -> None:
    feature, embedding = features[track.slot, 0], embeddings[detection.row]
    scale = np.float32(detection.scale)
    for k in range(len(feature)):
        feature[k] = scale * embedding[k]


@vectorised_part
def blend(
    features: np.ndarray, track: Record, embeddings: np.ndarray, detection: Record, keep: float
) -> None:
    """Keep a share of the track's appearance, take the rest from the detection, renormalise."""
    feature, embedding = features[track.slot, 0], embeddings[detection.row]
    old, new, total = np.float32(keep), np.float32((1 - keep) * detection.scale), np.float32(0)
    for k in range(len(feature)):
        feature[k] = old * feature[k] + new * embedding[k]
        total += feature[k] * feature[k]
    scale = np.float32(inverse_length(np.float64(total)))
    for k in range(len(feature)):
        feature[k] *= scale


@part
def archive(features: np.ndarray, track: Record) -> None:
    """Add the track's appearance to its gallery, in place of the oldest entry."""
    feature = features[track.slot, 0]
    entry = features[track.slot, 1 + track.remembered % (features.shape[1] - 1)]
    for k in range(len(feature)):
        entry[k] = feature[k]
    track.remembered += 1


@part
def best_likeness(
    features: np.ndarray, track: Record, embeddings: np.ndarray, detection: Record
) -> float:
    """The greatest cosine between a detection and an entry of the track's gallery."""
    best = -math.inf
    for entry in range(1, min(1 + track.remembered, features.shape[1])):
        best = max(best, dot(features[track.slot, entry], embeddings[detection.row]))
    return best * detection.scale
