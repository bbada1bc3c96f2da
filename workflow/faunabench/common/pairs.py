"""The assignment problem, where few of all pairs are possible."""

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import min_weight_full_bipartite_matching


def best_pairs(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The mask of the distinct pairs that gain most in all, with no row or column taken twice."""
    if not len(rows):
        return np.zeros(0, bool)
    # Each row also has a column of its own, which leaves it unpaired. No weight may be 0.
    alone, limit = np.arange(rows.max() + 1), gains.max() + 1.0
    cells = np.r_[rows, alone], np.r_[columns, columns.max() + 1 + alone]
    weights = coo_array((np.r_[limit - gains, np.full(len(alone), limit)], cells)).tocsr()
    return min_weight_full_bipartite_matching(weights)[1][rows] == columns
