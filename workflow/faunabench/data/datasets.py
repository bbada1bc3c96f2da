"""Labelled images from any supported source, each with a split."""

import logging
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from pkgutil import resolve_name

import numpy as np

from faunabench.common.errors import InputError, unknown
from faunabench.common.files import staged_folder
from faunabench.data.images import Format, LabelledImage, image_size, write_jpeg
from faunabench.data.omission import NOTHING, Omission
from faunabench.data.prepared import manifest_at, read_prepared, write_manifest
from faunabench.data.sequence import Sequence
from faunabench.data.sequences import find_sequences, given_splits, list_sequences
from faunabench.data.splits import SPLITS, read_metadata, split_images, split_videos
from faunabench.data.truth import counted

log = logging.getLogger(__name__)

FRAMES_PER_VIDEO = 500  # neighbouring frames teach a detector little more


FORMATS = (  # in the order in which they are tried
    "faunabench.data.formats.coco:FORMAT",
    "faunabench.data.formats.yolo:FORMAT",
    "faunabench.data.formats.labelme:FORMAT",
    "faunabench.data.formats.cvat:FORMAT",
)


def is_dataset(path: Path, partly: bool = False) -> bool:
    """Whether `path` is a set of labelled still images, as opposed to sequences or bare images.

    With `partly`, a folder counts in which only some images may be labelled.
    """
    if manifest_at(path):
        return True
    return not _holds_sequences(path) and any(
        each.found(path) for each in map(resolve_name, FORMATS) if each.whole or partly
    )


def dataset_sources(path: Path) -> list[Path]:
    """The files that a dataset is made of, found without reading any image."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if manifest := manifest_at(path):
        return [manifest, *(image.path for image in read_prepared(manifest))]
    if _holds_sequences(path):
        files = [file for sequence in _teaching_videos(path) for file in sequence.sources()]
    else:
        files = _format_of(path).sources(path)
    return [*files, *_home(path).glob("metadata.csv")]


def labelled_videos(path: Path) -> list[Sequence]:
    """The sequences at `path` that a detector can learn from."""
    sequences = find_sequences(path) if _holds_sequences(path) else []
    return [each for each in sequences if each.has_truth and each.has_frames]


@contextmanager
def open_dataset(path: Path, seed: int = 0) -> Iterator[list[LabelledImage]]:
    """Yield the images at `path`. Frames taken from videos last until the block ends."""
    with tempfile.TemporaryDirectory(prefix="faunabench-") as frames:
        yield _read(path, seed, Path(frames))


def prepare_dataset(
    path: Path, folder: Path, seed: int, test: Collection[str] = (), omission: Omission = NOTHING
) -> None:
    """Fix the splits in `folder/dataset.json`, beside any frames taken from videos.

    `test` names sequences to keep out of training and validation.
    """
    with staged_folder(folder) as scratch:
        write_manifest(_read(path, seed, scratch / "frames", test, omission), scratch, folder)


def _read(
    path: Path, seed: int, frames: Path, test: Collection[str] = (), omission: Omission = NOTHING
) -> list[LabelledImage]:
    def allowed(images: list[LabelledImage]) -> list[LabelledImage]:
        return [each for each in images if not omission.covers_image(each.path, each.traits)]

    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if manifest := manifest_at(path):
        return allowed(read_prepared(manifest))
    if _holds_sequences(path):
        images = _read_sequences(path, seed, frames, test, omission)
    else:
        images = _with_metadata(_format_of(path).read(path, frames), _home(path))
        images = split_images(allowed(images), seed)
    images = [_without_flat_boxes(image) for image in images]
    if not any(len(image.xywh) for image in images):
        raise InputError(f"{path}: no image has a box")
    counts = Counter(image.split for image in images)
    log.info("%s: %s images", path, ", ".join(f"{counts[split]} {split}" for split in SPLITS))
    return images


def _format_of(path: Path) -> Format:
    for each in map(resolve_name, FORMATS):
        if each.found(path):
            return each
    raise InputError(f"{path}: holds no YOLO, COCO, labelme or CVAT labels, nor labelled sequences")


def _home(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _holds_sequences(path: Path) -> bool:
    return path.is_dir() and any(sequence.truth_file for sequence in list_sequences(path))


def _teaching_videos(path: Path) -> list[Sequence]:
    if not (sequences := labelled_videos(path)):
        raise InputError(f"{path}: no sequence has both gt/gt.txt and frames")
    return sequences


def _read_sequences(
    path: Path, seed: int, frames: Path, test: Collection[str], omission: Omission
) -> list[LabelledImage]:
    metadata = read_metadata(path)
    sequences = [
        each
        for each in _teaching_videos(path)
        if not omission.covers_video(each.name, metadata.get(each.name, {}))
    ]
    given = given_splits(path, sequences)
    for name in test:
        if name not in given:
            raise unknown("sequence", name, given)
    splits = split_videos(given | dict.fromkeys(test, "test"), seed)
    simulated = {True: {"simulated": "true"}, False: {}}
    return [
        replace(image, traits=metadata.get(each.name, {}) | simulated[each.simulated])
        for each in sequences
        for image in _labelled_frames(each, splits[each.name], frames)
    ]


def _labelled_frames(sequence: Sequence, split: str, folder: Path) -> Iterator[LabelledImage]:
    """Evenly spread frames that have boxes. Those of a video are saved in `folder`."""
    truth = sequence.truth().spanning(sequence.first_frame, 0)
    truth = truth.select(counted(truth))
    labelled = np.flatnonzero(np.diff(truth.offsets))
    picks = np.linspace(0, len(labelled) - 1, min(len(labelled), FRAMES_PER_VIDEO))
    wanted = set(labelled[picks.round().astype(int)].tolist())

    files = dict(enumerate(sequence.frame_files()))
    if not files:
        for index, pixels in enumerate(sequence.frames()):
            if index in wanted:
                files[index] = folder / sequence.name / f"{index + truth.first_frame:08d}.jpg"
                write_jpeg(files[index], pixels)
    for index in sorted(wanted):
        if index not in files:
            frame = index + truth.first_frame
            raise InputError(f"{sequence.truth_file}, frame {frame}: past the last of the frames")
        file, xywh = files[index], truth.xywh[truth.rows(index)]
        name = f"{sequence.name}/{file.name}"
        yield LabelledImage(name, file, *image_size(file), xywh, split, sequence.name)


def _with_metadata(images: list[LabelledImage], folder: Path) -> list[LabelledImage]:
    """Apply `metadata.csv`, whose names may be paths, file names or stems."""
    if not (metadata := read_metadata(folder)):
        return images
    unused = set(metadata)
    described = []
    for image in images:
        path = PurePosixPath(image.name)
        names = [name for name in (image.name, path.name, path.stem) if name in metadata]
        unused -= set(names)
        row = metadata[names[0]] if names else {}
        split, video = row.get("split", image.split), row.get("video", image.video)
        described.append(replace(image, split=split, video=video, traits=row))
    if unused:
        raise InputError(f"{folder / 'metadata.csv'}: no image is named '{min(unused)}'")
    return described


def _without_flat_boxes(image: LabelledImage) -> LabelledImage:
    if image.xywh[:, 2:].min(initial=1) > 0:
        return image
    flat = (image.xywh[:, 2:] <= 0).any(axis=1)
    log.info("%s: dropped %d box without area", image.name, flat.sum())
    return replace(image, xywh=image.xywh[~flat], dropped=int(flat.sum()))
