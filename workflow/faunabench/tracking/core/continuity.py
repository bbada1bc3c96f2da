"""Telling overlapping animals apart by what changes slowly: their edges and their scores."""

import math

from faunabench.common.compiled import part
from faunabench.tracking.core.records import Record


@part
def continuity(track: Record, detection: Record, settings: Record) -> float:
    """A factor up to 1 for a pair's gain. It decides between rivals and forbids no match.

    Seen from the side, a box's lower edge gives its distance. A score sinks as an animal is hidden.
    """
    expected, seen = track.box, detection.box
    edges = settings.top_weight * abs(expected.top - seen.top)
    edges += settings.bottom_weight * abs(expected.bottom - seen.bottom)
    change = edges / (seen.bottom - seen.top)
    change += settings.score_weight * abs(track.score - detection.score)
    return math.exp(-min(change, 20.0)) if change else 1.0
