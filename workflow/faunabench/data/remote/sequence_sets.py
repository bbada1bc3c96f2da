"""Published sequences as MOTChallenge folders with `metadata.csv`."""

import logging
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import read_text
from faunabench.data.images import image_size, list_files, list_images, write_jpeg
from faunabench.data.remote.archives import is_archive, unpack
from faunabench.data.remote.catalogue import SequenceSet, Video
from faunabench.data.remote.copies import copy_images
from faunabench.data.remote.counts import Counts, check_counts
from faunabench.data.remote.supply import Supply
from faunabench.data.sequence import Sequence
from faunabench.data.sequences import VIDEO_SUFFIXES, find_sequences
from faunabench.data.truth import counted
from faunabench.data.video import read_video

log = logging.getLogger(__name__)


def assemble(entry: SequenceSet, supply: Supply, folder: Path, scratch: Path) -> list[dict]:
    """Fill `folder`, and return the rows of its metadata."""
    names = [video.name for video in entry.sequences]
    trees = {
        name: images
        for name in names
        if (images := supply.copies.folder(name, "img1")) and not supply.at_hand(f"{name}.zip")
    }
    archives = [f"{name}.zip" for name in names if name not in trees]
    truths = [f"{name}/gt/gt.txt" for name in names if f"{name}/gt/gt.txt" in entry.urls]
    # The list only confirms the catalogue, which is no reason to need a network.
    if entry.split_list and (archives or supply.at_hand(entry.split_list)):
        _check_splits(supply.gather([entry.split_list])[entry.split_list], entry)
    files = supply.gather(truths + archives)

    for number, video in enumerate(entry.sequences, 1):
        name, target = video.name, folder / video.name
        origin = trees[name].parent if name in trees else files[f"{name}.zip"]
        log.info("Taking %s from %s (%d of %d)", name, origin, number, len(names))
        if name in trees:
            copy_images(list_images(trees[name]), target / "img1")
            truth = origin / "gt/gt.txt"
        else:
            truth = _unpack(origin, video, target / "img1", scratch / name)
        truth = files.get(f"{name}/gt/gt.txt", truth)
        if not truth.is_file():
            raise InputError(f"{origin}: has no gt/gt.txt")
        (target / "gt").mkdir()
        shutil.copyfile(truth, target / "gt/gt.txt")
        placed = Sequence(name, target, target / "gt/gt.txt", pixels=target / "img1")
        check_counts(origin, {name: _count(placed)}, {name: _published(video)})
        _write_info(placed, video, entry.simulated)
    return [
        video.model_dump(include={"name", "split", "pen", "night"}) for video in entry.sequences
    ]


def published_counts(entry: SequenceSet) -> Counts:
    return {video.name: _published(video) for video in entry.sequences}


def count(folder: Path) -> Counts:
    return {sequence.name: _count(sequence) for sequence in find_sequences(folder)}


def _published(video: Video) -> dict[str, int]:
    return video.model_dump(include={"frames", "ids", "boxes"})


def _count(sequence: Sequence) -> dict[str, int]:
    truth = sequence.truth()
    ids = truth.ids[counted(truth)]
    return {"frames": len(sequence.frame_files()), "ids": len(np.unique(ids)), "boxes": len(ids)}


def _check_splits(path: Path, entry: SequenceSet) -> None:
    rows = [line.split() for line in read_text(path).splitlines() if line.strip()]
    listed = {row[0]: " ".join(row[1:]) for row in rows}
    published: dict[str, str] = {video.name: video.split for video in entry.sequences}
    for name in published | listed:
        if listed.get(name) != published.get(name):
            raise InputError(
                f"{path}: differs from the published splits: {name} is in "
                f"{listed.get(name) or 'none'}, not in {published.get(name, 'none')}"
            )


def _unpack(download: Path, video: Video, frames: Path, scratch: Path) -> Path:
    """Put the frames in their folder, and return where the truth would be.

    No layout is assumed: the download may hold images or a video at any depth, or be a video.
    """
    frames.mkdir(parents=True)
    if not is_archive(download):
        _save_frames(download, frames)
        return scratch / "gt/gt.txt"
    unpack(download, scratch)
    folders = defaultdict(list)
    for image in list_images(scratch):
        folders[image.parent].append(image)
    films = list_files(scratch, VIDEO_SUFFIXES)

    named = [folder for folder in folders if folder.name == "img1"]
    fitting = [folder for folder in named or folders if len(folders[folder]) == video.frames]
    # A folder of the wrong length is the last resort, so that the counts say what is wrong.
    candidates = fitting or named or films or list(folders)
    candidates = [
        each for each in candidates if video.name in each.relative_to(scratch).as_posix()
    ] or candidates
    if len(candidates) != 1:
        raise InputError(
            f"{download}: holds {len(candidates)} videos or folders of frames, not one; "
            f"put the right frames in {video.name}/img1 and give that as a copy"
        )
    if (chosen := candidates[0]) in folders:
        for image in folders[chosen]:
            image.replace(frames / image.name)
    else:
        _save_frames(chosen, frames)
    return chosen.parent / "gt/gt.txt"


def _save_frames(film: Path, folder: Path) -> None:
    for number, pixels in enumerate(read_video(film), 1):
        write_jpeg(folder / f"{number:08d}.jpg", pixels)


def _write_info(sequence: Sequence, video: Video, simulated: bool) -> None:
    """An archive's own seqinfo.ini need hold no more than the length."""
    first = sequence.frame_files()[0]
    width, height = image_size(first)
    (sequence.path / "seqinfo.ini").write_text(
        f"[Sequence]\nname={video.name}\nimDir=img1\nimExt={first.suffix}\n"
        f"frameRate={video.frame_rate:g}\nseqLength={video.frames}\n"
        f"imWidth={width}\nimHeight={height}\n" + ("simulated=true\n" if simulated else ""),
        encoding="utf-8",
    )
