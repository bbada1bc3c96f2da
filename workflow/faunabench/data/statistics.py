"""Tables of what a dataset holds. A fact that its files do not reveal is `pd.NA`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
import pandas as pd

from faunabench.common.errors import InputError
from faunabench.data.boxes import Boxes
from faunabench.data.images import LabelledImage, natural_order, read_image
from faunabench.data.sequence import Sequence
from faunabench.data.splits import SPLITS
from faunabench.data.traits import flag, setting
from faunabench.data.truth import counted, labels_only_keyframes
from faunabench.data.video import video_frame_rate, video_length

GREY_SATURATION = 0.03  # infrared pictures are near 0; a drab pen by day is twice this

Row = dict[str, Any]


@dataclass(frozen=True)
class Video:
    """A sequence, and all that is known of it."""

    sequence: Sequence
    split: str | None
    traits: Mapping[str, str]
    truth: Boxes | None  # the rows that count
    frames: int | None
    fps: float | None
    size: tuple[int, int] | None
    grey: bool | None  # its first frame is

    @classmethod
    def inspect(cls, sequence: Sequence, split: str | None, traits: Mapping[str, str]) -> Self:
        truth = sequence.truth() if sequence.has_truth else None
        frames = sequence.length or len(sequence.frame_files())
        fps, size, grey = sequence.frame_rate, sequence.size, flag(traits, "grey")
        if not sequence.pixels:  # an artifact's metadata says what the pixels showed
            frames = frames or int(traits.get("filmed", 0))
        if sequence.pixels:
            first = first_frame(sequence)
            size, grey = (first.shape[1], first.shape[0]), is_grey(first)
            if sequence.pixels.is_file():
                frames = frames or video_length(sequence.pixels)
                fps = fps or video_frame_rate(sequence.pixels)
        if truth is not None:
            frames, truth = frames or truth.n_frames, truth.select(counted(truth))
        return cls(sequence, split, traits, truth, frames or None, fps, size, grey)


def first_frame(sequence: Sequence) -> np.ndarray:
    for pixels in sequence.frames():
        return pixels
    raise InputError(f"{sequence.pixels}: holds no image")


def is_grey(pixels: np.ndarray) -> bool:
    """Whether the mean saturation, weighted by brightness, is as low as an infrared camera's."""
    small = cv2.resize(pixels, (64, 64), interpolation=cv2.INTER_AREA)
    return bool(np.ptp(small, axis=2).sum() <= GREY_SATURATION * small.max(axis=2).sum())


def looks_grey(image: LabelledImage) -> bool:
    stated = flag(image.traits, "grey")
    return is_grey(read_image(image.path, shrink=8)) if stated is None else stated


def image_tables(images: list[LabelledImage]) -> dict[str, pd.DataFrame]:
    """`splits` and `sources`: a row for each."""
    night = {image: flag(image.traits, "night") for image in images}
    grey = {image: looks_grey(image) for image in images if night[image] is None}

    def counts(group: list[LabelledImage]) -> Row:
        challenging = [flag(image.traits, "challenging") for image in group]
        unknown = challenging.count(None)
        return {
            "images": len(group),
            "challenging": challenging.count(True) if unknown < len(group) else None,
            "challenging_unknown": unknown,
            **_nights([(night[image], grey.get(image)) for image in group]),
            "boxes": sum(len(image.xywh) for image in group),
            "dropped": sum(image.dropped for image in group),
            "pens": _pens(image.traits for image in group),
        }

    def resolutions(group: list[LabelledImage]) -> Row:
        sizes = sorted((image.width * image.height, image.width, image.height) for image in group)
        return {"min_resolution": _text(sizes[0][1:]), "max_resolution": _text(sizes[-1][1:])}

    splits = [("all", images), *grouped(images, lambda image: image.split).items()]
    sources = grouped(images, lambda image: image.traits.get("source"))
    return {
        "splits": _table({"split": name} | counts(group) for name, group in splits),
        "sources": _table(
            {"source": name} | resolutions(group) | counts(group) for name, group in sources.items()
        ),
    }


def video_tables(videos: list[Video]) -> dict[str, pd.DataFrame]:
    """`splits` and `videos`: a row for each."""
    splits = [("all", videos), *grouped(videos, lambda video: video.split).items()]
    return {
        "splits": _table({"split": name} | _totals(group) for name, group in splits if name),
        "videos": _table(map(_video_row, videos)),
    }


def grouped[Item](
    items: Iterable[Item], key: Callable[[Item], str | None]
) -> dict[Any, list[Item]]:
    """Groups in the order train, val, test, other names as people sort them, and None."""
    groups: dict[str | None, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    order = [*SPLITS, *sorted(filter(None, groups), key=natural_order), None]
    return {name: groups[name] for name in order if name in groups}


def _video_row(video: Video) -> Row:
    totals = _totals([video])
    return {
        "sequence": video.sequence.name,
        "fps": video.fps,
        "frames": video.frames,
        "resolution": video.size and _text(video.size),
        "pen": video.traits.get("pen"),
        "setting": setting(video.traits),
        **{column: totals[column] for column in ("night_estimated", "ids", "boxes")},
        "split": video.split,
    }


def _totals(videos: list[Video]) -> Row:
    truths = [video.truth for video in videos if video.truth is not None]
    kinds = {"sparse" if labels_only_keyframes(truth) else "dense" for truth in truths}
    kinds |= {"none"} if len(truths) < len(videos) else set()
    return {
        "minutes": _sum(v.frames / v.fps / 60 if v.frames and v.fps else None for v in videos),
        "videos": len(videos),
        **_nights([(flag(video.traits, "night"), video.grey) for video in videos]),
        "frames": _sum(video.frames for video in videos),
        "ids": sum(len(np.unique(truth.ids)) for truth in truths) if truths else None,
        "boxes": sum(map(len, truths)) if truths else None,
        "pens": _pens(video.traits for video in videos),
        "annotation": kinds.pop() if len(kinds) == 1 else "mixed",
    }


def _nights(stated_and_grey: list[tuple[bool | None, bool | None]]) -> Row:
    """The count if every item states it; otherwise greyness stands in for those that do not."""
    night = _sum(stated for stated, _ in stated_and_grey)
    estimate = _sum(grey if stated is None else stated for stated, grey in stated_and_grey)
    return {"night": night, "night_estimated": estimate if night is None else None}


def _pens(rows: Iterable[Mapping[str, str]]) -> int | None:
    pens = {row.get("pen") for row in rows}
    return None if None in pens else len(pens)


def _sum(parts: Iterable[Any]) -> Any:
    """Unknown if any part is."""
    parts = list(parts)
    return None if None in parts else sum(parts)


def _text(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"


def _table(rows: Iterable[Row]) -> pd.DataFrame:
    """Counts stay whole numbers beside blanks."""
    return pd.DataFrame(rows).convert_dtypes().astype(object)
