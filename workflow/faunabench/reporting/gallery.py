"""The images on which detectors fail most, with each detector's errors."""

import textwrap
from collections import Counter
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from faunabench.data.images import LabelledImage, read_image
from faunabench.data.traits import flag
from faunabench.evaluation.failures import GOOD_IOU, Failures
from faunabench.reporting.panels import caption, outline, picture_grid, show
from faunabench.reporting.style import SKY, YELLOW

# Colour and definition, in the order of `Errors`.
_KINDS = [
    (YELLOW, "Miss: a true box that no detection matches at IoU 0.5"),
    ("#ff4060", "False alarm: a detection that matches no true box"),
    (SKY, f"Poor box: a detection that matches one, but below IoU {GOOD_IOU}"),
]
_NOTE = (
    "Correct boxes are not drawn. Each detector is cut at the score that gives it the best F1 "
    "on all {} images."
)


def failure_gallery(images: list[LabelledImage], failures: Mapping[str, Failures]) -> Figure:
    """A row for each detector, and a column for each of the hardest images."""
    chosen = hardest(images, failures, 3 if len(failures) <= 5 else 5)
    shown = [images[index] for index in chosen]
    figure, panels = picture_grid(
        f"The {images[0].split} images with the most errors",
        [(image.width, image.height) for image in shown] * len(failures),
        len(shown),
        simulated=any(flag(image.traits, "simulated") for image in images),
        caption_height=0.12,
        margin=(0.4, 1.15),
    )
    rows = np.reshape(np.array(panels), (len(failures), -1))
    for column, index, image in zip(rows.T, chosen, shown, strict=True):
        pixels = read_image(image.path)
        caption(column[0], image.name)
        for axes, each in zip(column, failures.values(), strict=True):
            show(axes, pixels, brightness=0.75)
            for boxes, (colour, _) in zip(each.errors[index], _KINDS, strict=True):
                outline(axes, boxes, colour)
            counts = "{} missed, {} false, {} poor".format(*map(len, each.errors[index]))
            axes.set_xlabel(counts, fontsize=6.5, labelpad=1.5)
    for axes, (label, each) in zip(rows[:, 0], failures.items(), strict=True):
        cut = "no detections" if each.threshold is None else f"score ≥ {each.threshold:.2g}"
        axes.set_ylabel(f"{textwrap.fill(label, 14)}\n{cut}", fontsize=7)
    figure.legend(
        handles=[Patch(color=colour, label=text) for colour, text in _KINDS],
        title=_NOTE.format(images[0].split),
        loc="outside lower center",
        fontsize=7,
        title_fontsize=7,
    )
    return figure


def hardest(images: list[LabelledImage], failures: Mapping[str, Failures], count: int) -> list[int]:
    """Indices by the errors of all detectors together. Videos take turns: frames look alike."""
    totals = np.sum([[errors.total for errors in each.errors] for each in failures.values()], 0)
    order = np.argsort(-totals, kind="stable").tolist()
    seen: Counter[str] = Counter()
    turn = {}
    for index in order:
        video = images[index].video or images[index].name
        turn[index] = seen[video]
        seen[video] += 1
    return sorted(order, key=lambda index: (totals[index] == 0, turn[index]))[:count]
