"""WaspMOT's spatial stitching: link the ends of any tracker's tracks to later starts nearby."""

from dataclasses import dataclass, replace

import numpy as np

from faunabench.common.pairs import best_pairs
from faunabench.data.boxes import Boxes


@dataclass(frozen=True)
class Stitching:
    """The paper gives no limits. These suit animals that jump."""

    gap: int = 50  # frames
    distance: int = 15  # body sizes

    def apply(self, tracks: Boxes) -> Boxes:
        """Only ids change. The links are one to one, and of least total distance and gap."""
        if not len(tracks):
            return tracks
        ids, firsts, owners = np.unique(tracks.ids, return_index=True, return_inverse=True)
        lasts = len(tracks) - 1 - np.unique(tracks.ids[::-1], return_index=True)[1]
        earlier, later, costs = self._candidates(tracks, firsts, lasts)
        linked = best_pairs(earlier, later, 2e6 + 1 - np.rint(1e6 * costs))
        links = np.column_stack([earlier, later])[linked]
        for track, successor in links[np.argsort(firsts[earlier[linked]])].tolist():
            ids[successor] = ids[track]
        return replace(tracks, ids=ids[owners])

    def _candidates(
        self, tracks: Boxes, firsts: np.ndarray, lasts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        frames, order = tracks.frames, np.argsort(firsts)
        low, high = (
            np.searchsorted(frames[firsts[order]], frames[lasts] + gap, side="right")
            for gap in (0, self.gap)
        )
        earlier = np.repeat(np.arange(len(lasts)), high - low)
        later = order[low[earlier] + np.arange(len(earlier)) - np.searchsorted(earlier, earlier)]
        end, start = tracks.xywh[lasts[earlier]], tracks.xywh[firsts[later]]
        apart = np.hypot(*(end[:, :2] - start[:, :2] + (end[:, 2:] - start[:, 2:]) / 2).T)
        far = apart / (self.distance * np.sqrt(end[:, 2] * end[:, 3]).clip(1e-9))
        costs = far + (frames[firsts[later]] - frames[lasts[earlier]]) / self.gap
        return earlier[far <= 1], later[far <= 1], costs[far <= 1]
