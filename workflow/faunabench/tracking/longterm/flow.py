"""Minimum-cost flow in a graph without cycles, by successive shortest paths."""

import heapq

import numpy as np

from faunabench.common.compiled import compiled


def cheapest_flow(
    tails: np.ndarray, heads: np.ndarray, costs: np.ndarray, room: np.ndarray, sources: np.ndarray
) -> np.ndarray:
    """Send a unit from each of `sources` to the last node, and return each edge's flow.

    Every edge leads to a higher node, and there is room for every unit.
    """
    # Arc 2e is edge e, and arc 2e + 1 undoes it.
    starts = np.column_stack([tails, heads]).ravel()
    arcs = np.argsort(starts, kind="stable")
    place = np.empty_like(arcs)
    place[arcs] = np.arange(len(arcs))
    left = np.column_stack([room, np.zeros_like(room)]).ravel()[arcs]
    _route(
        np.searchsorted(starts[arcs], np.arange(heads.max() + 2)),
        starts[arcs ^ 1],
        np.column_stack([costs, -costs]).ravel()[arcs],
        place[arcs ^ 1],
        left,
        sources,
    )
    return left[place[1::2]]


@compiled
def _route(
    offsets: np.ndarray,
    heads: np.ndarray,
    costs: np.ndarray,
    opposites: np.ndarray,
    room: np.ndarray,
    sources: np.ndarray,
) -> None:
    """Dijkstra's search on reduced costs. It stops at the sink, so an easy unit costs little."""
    n = len(offsets) - 1
    sink = n - 1
    to_go = np.full(n, 1e9)  # the potentials: at first, the least cost from each node to the sink
    to_go[sink] = 0.0
    for node in range(n - 2, -1, -1):
        for arc in range(offsets[node], offsets[node + 1]):
            if room[arc]:
                to_go[node] = min(to_go[node], costs[arc] + to_go[heads[arc]])

    distance, via = np.full(n, np.inf), np.empty(n, np.int64)
    for source in sources:
        # Most arcs cost nothing once reduced. What they reach waits in `level`, not in the heap.
        distance[source], queue, level, reached = 0.0, [(np.inf, sink)], [source], [source]
        length = 0.0
        while distance[sink] > length:
            if level:
                node = level.pop()
            else:
                length, node = heapq.heappop(queue)
                if length > distance[node] or node == sink:
                    continue
            for arc in range(offsets[node], offsets[node + 1]):
                head = heads[arc]
                if not room[arc] or distance[head] <= length:
                    continue
                cost = costs[arc] + to_go[head] - to_go[node]
                through = length + cost if cost > 1e-9 else length
                if through < min(distance[head], distance[sink]):
                    if distance[head] == np.inf:
                        reached.append(head)
                    distance[head], via[head] = through, arc
                    if through == length:
                        level.append(head)
                    else:
                        heapq.heappush(queue, (through, head))
        node = sink
        while node != source:
            arc = via[node]
            room[arc] -= 1
            room[opposites[arc]] += 1
            node = heads[opposites[arc]]
        length = distance[sink]
        for node in reached:
            to_go[node] += max(length - distance[node], 0.0)
            distance[node] = np.inf
