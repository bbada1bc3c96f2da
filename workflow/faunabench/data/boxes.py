"""The one form that a video's boxes have inside the package."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Boxes:
    """Columns sorted by frame: frame index t owns rows `offsets[t]:offsets[t + 1]`."""

    offsets: np.ndarray  # (n_frames + 1,) int64
    xywh: np.ndarray  # (n, 4) float64 pixels: left, top, width, height
    ids: np.ndarray  # (n,) int64; -1 for a detection
    scores: np.ndarray  # (n,) float64
    classes: np.ndarray  # (n,) int64; -1 where there is none
    first_frame: int = 1  # the number that files give to frame index 0

    @classmethod
    def from_rows(
        cls,
        frames: ArrayLike,
        xywh: ArrayLike,
        ids: ArrayLike = -1,
        scores: ArrayLike = 1.0,
        classes: ArrayLike = -1,
        *,
        first_frame: int = 1,
        n_frames: int = 0,
    ) -> Self:
        """Build from rows in any order. `frames` holds frame numbers, from `first_frame`."""
        index = np.asarray(frames, np.int64) - first_frame
        order = np.argsort(index, kind="stable")

        def column(values: ArrayLike, dtype: type) -> np.ndarray:
            return np.broadcast_to(np.asarray(values, dtype), index.shape).take(order)

        return cls(
            np.concatenate([[0], np.bincount(index, minlength=n_frames).cumsum()]),
            np.asarray(xywh, np.float64).reshape(-1, 4).take(order, axis=0),
            column(ids, np.int64),
            column(scores, np.float64),
            column(classes, np.int64),
            first_frame,
        )

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def n_frames(self) -> int:
        return len(self.offsets) - 1

    @property
    def frames(self) -> np.ndarray:
        """(n,) each row's frame number, as files count it."""
        return np.repeat(np.arange(self.n_frames) + self.first_frame, np.diff(self.offsets))

    @property
    def xyxy(self) -> np.ndarray:
        """(n, 4) left, top, right, bottom."""
        return to_xyxy(self.xywh)

    def rows(self, index: int) -> slice:
        return slice(self.offsets[index], self.offsets[index + 1])

    def rows_by_id(self) -> list[np.ndarray]:
        """Each identity's rows, in the order of time."""
        order = np.argsort(self.ids, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.ids[order])) + 1) if len(order) else []

    def select(self, keep: np.ndarray) -> Self:
        """Keep the rows where the (n,) mask is true."""
        return replace(
            self,
            offsets=np.concatenate([[0], np.cumsum(keep)])[self.offsets],
            xywh=self.xywh.compress(keep, axis=0),
            ids=self.ids[keep],
            scores=self.scores[keep],
            classes=self.classes[keep],
        )

    def scored(self) -> Self:
        """A column of -1 means that there are no scores, not that every box is too weak."""
        return replace(self, scores=np.ones(len(self))) if (self.scores == -1).all() else self

    def spanning(self, first_frame: int, n_frames: int) -> Self:
        """The same rows, with empty frames added to start earlier or to last `n_frames`."""
        before = self.first_frame - first_frame
        after = max(0, n_frames - before - self.n_frames)
        offsets = np.pad(self.offsets, (before, after), mode="edge")
        return replace(self, offsets=offsets, first_frame=first_frame)


def to_xyxy(xywh: np.ndarray) -> np.ndarray:
    return np.concatenate([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]], axis=1)


def to_xywh(xyxy: np.ndarray) -> np.ndarray:
    return np.concatenate([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]], axis=1)


def box_round(xs: Collection[float], ys: Collection[float]) -> list[float]:
    """Left, top, width and height of one outline. For so few points, NumPy would be slower."""
    if not math.isfinite(sum(xs) + sum(ys)):
        return [math.nan] * 4
    left, top = min(xs), min(ys)
    return [left, top, max(xs) - left, max(ys) - top]
