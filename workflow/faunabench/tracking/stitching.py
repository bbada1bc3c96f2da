"""WaspMOT's spatial stitching: link the ends of any tracker's tracks to later starts nearby."""

from dataclasses import dataclass, replace

import numpy as np

from faunabench.data.boxes import Boxes


@dataclass(frozen=True)
class Stitching:
    """The paper gives no limits. These suit animals that jump."""

    gap: int = 50  # frames
    distance: int = 15  # body sizes

    def apply(self, tracks: Boxes) -> Boxes:
        """Only ids change. The links are one to one, and of least total distance and gap."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching

        if not len(tracks):
            return tracks
        ids, firsts, owners = np.unique(tracks.ids, return_index=True, return_inverse=True)
        lasts = len(tracks) - 1 - np.unique(tracks.ids[::-1], return_index=True)[1]
        earlier, later, costs = self._candidates(tracks, firsts, lasts)
        n = len(ids)
        # Each end also has a column of its own, which leaves it unlinked. No weight may be 0.
        weights = np.r_[1 + np.rint(1e6 * costs), np.full(n, 2e6 + 2)]
        cells = np.r_[earlier, np.arange(n)], np.r_[later, n + np.arange(n)]
        _, successors = min_weight_full_bipartite_matching(coo_array((weights, cells)).tocsr())
        for track in np.argsort(firsts):
            if successors[track] < n:
                ids[successors[track]] = ids[track]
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
