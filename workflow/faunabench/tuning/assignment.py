"""The dense assignment problem, for compiled code that must agree with SciPy even on ties.

This is Crouse's shortest augmenting path method (IEEE TAES 52(4), 2016). The trackers, whose
problems are sparse, use `tracking.core.matching` instead.
"""

import numpy as np

from faunabench.common.compiled import compiled


@compiled
def linear_sum_assignment(cost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows, ascending, and the columns of a cheapest assignment. Costs are finite."""
    tall = cost.shape[0] > cost.shape[1]
    n, m = min(cost.shape), max(cost.shape)
    row_dual, column_dual, distance = np.zeros(n), np.zeros(m), np.zeros(m)
    column_of, row_of = np.full(n, -1), np.full(m, -1)
    came_from, columns = np.full(m, -1), np.full(m, -1)

    for start in range(n):
        for k in range(m):
            columns[k], distance[k] = m - 1 - k, np.inf
        unreached, row, column, length = m, start, -1, 0.0
        while row >= 0:
            nearest, least = 0, np.inf
            for k in range(unreached):
                j = columns[k]
                step = cost[j, row] if tall else cost[row, j]
                through = length + step - row_dual[row] - column_dual[j]
                if through < distance[j]:
                    distance[j], came_from[j] = through, row
                if distance[j] < least or (distance[j] == least and row_of[j] < 0):
                    nearest, least = k, distance[j]
            unreached -= 1
            column, length = columns[nearest], least
            columns[nearest], columns[unreached] = columns[unreached], column
            row = row_of[column]

        row_dual[start] += length
        for j in columns[unreached + 1 :]:
            row_dual[row_of[j]] += length - distance[j]
            column_dual[j] -= length - distance[j]
        while column >= 0:
            row = came_from[column]
            row_of[column] = row
            column, column_of[row] = column_of[row], column

    partner = row_of if tall else column_of
    matched_rows, matched_columns = np.full(n, -1), np.full(n, -1)
    k = 0
    for row in range(len(partner)):
        if partner[row] >= 0:
            matched_rows[k], matched_columns[k] = row, partner[row]
            k += 1
    return matched_rows, matched_columns
