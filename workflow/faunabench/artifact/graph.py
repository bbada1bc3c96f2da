"""The DAG: every job for Graphviz, and a picture of the rules."""

import json
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from faunabench.reporting.style import BLUE, GREY, new_figure

Jobs = list[dict[str, Any]]  # in the order of their ids


def as_dot(jobs: Jobs) -> str:
    lines = []
    for job in jobs:
        label = json.dumps(f"{job['rule']}\n{job['outputs'][0]}", ensure_ascii=False)
        lines.append(f"  {job['id']} [label={label}];")
        lines += [f"  {earlier} -> {job['id']};" for earlier in job["after"]]
    return "\n".join(["digraph {", "  node [shape=box];", *lines, "}", ""])


def rule_graph(jobs: Jobs, title: str) -> Figure:
    """Each rule once, with its number of jobs. An arrow that a longer path implies is left out."""
    counts, before = Counter(job["rule"] for job in jobs), defaultdict[str, set[str]](set)
    for job in jobs:
        before[job["rule"]] |= {jobs[earlier]["rule"] for earlier in job["after"]} - {job["rule"]}
    ancestors: dict[str, set[str]] = {}
    depths: dict[str, int] = {}
    for rule in TopologicalSorter(before).static_order():
        remote = set().union(*(ancestors[each] for each in before[rule]))
        ancestors[rule], before[rule] = before[rule] | remote, before[rule] - remote
        depths[rule] = 1 + max((depths[each] for each in before[rule]), default=-1)
    for rule in reversed(depths):  # a rule without inputs sits just above its first user
        if not before[rule] and (users := [depths[n] for n in depths if rule in before[n]]):
            depths[rule] = min(users) - 1
    places: dict[str, tuple[float, float]] = {}
    for depth in sorted(set(depths.values())):
        row = sorted(rule for rule in depths if depths[rule] == depth)
        row.sort(key=lambda rule: fmean([places[each][0] for each in before[rule]] or [0.5]))
        places |= {rule: ((index + 0.5) / len(row), depth) for index, rule in enumerate(row)}

    figure = new_figure(title, 1 + 0.6 * max(depths.values()))
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(max(depths.values()) + 0.4, -0.4))
    axes.set_axis_off()
    frame = {"boxstyle": "round", "facecolor": "white", "edgecolor": BLUE}
    boxes = {
        rule: axes.text(
            *place, f"{rule}\n{counts[rule]}", ha="center", va="center", size=6, bbox=frame
        )
        for rule, place in places.items()
    }
    for rule, box in boxes.items():
        for earlier in sorted(before[rule]):
            arrow = {"arrowstyle": "->", "color": GREY, "lw": 0.6, "patchB": box.get_bbox_patch()}
            axes.annotate("", places[rule], places[earlier], arrowprops=arrow, zorder=1)
    return figure
