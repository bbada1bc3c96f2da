"""Detecting a video in pieces, each of which is kept, so that a killed run goes on from there."""

import io
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import numpy as np

from faunabench.common.digests import digest, pixels_digest
from faunabench.common.errors import InputError
from faunabench.common.files import staged_file
from faunabench.common.progress import progress
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import write_mot
from faunabench.data.sequence import Sequence
from faunabench.detection.inference import MIN_VIDEO_SCORE, Detector

log = logging.getLogger(__name__)

VERSION = 1
PIECE_FRAMES, PIECE_SECONDS = 1000, 60  # whichever comes first


class Pieces:
    def __init__(self, detector: Detector, state: Path) -> None:
        self._detector, self._state = detector, state
        self.folders: list[Path] = []

    def detect(self, sequence: Sequence) -> Boxes:
        pieces = list(self._pieces(sequence))
        rows = np.concatenate([np.empty((0, 6)), *(rows for rows, _ in pieces)])
        return _as_boxes(rows, sequence, pieces[-1][1] if pieces else 0)

    def write(self, sequence: Sequence, path: Path) -> int:
        """A MOT table, in constant memory. Returns the number of frames."""
        start, part = 0, path.with_name(f".{path.name}")
        with path.open("wb") as table:
            for rows, end in self._pieces(sequence):
                write_mot(part, _as_boxes(rows, sequence, end - start, start))
                table.write(part.read_bytes())
                part.unlink()
                start = end
        return start

    def _pieces(self, sequence: Sequence) -> Iterator[tuple[np.ndarray, int]]:
        """Rows of frame index, box and score, with the number of frames done so far."""
        pixels = pixels_digest(sequence.pixel_files())
        folder = self._state / digest(VERSION, self._detector.identity, sequence.name, pixels)
        self.folders.append(folder)
        done = 0
        while (file := folder / f"{done}.npz").exists():
            with np.load(file) as piece:
                rows, done = piece["rows"], int(piece["end"])
            yield rows, done
        if (folder / "finished").exists():
            return
        if done:
            log.info("%s: resuming after frame %d", sequence.name, done)
        found = self._detector.detect(islice(sequence.frames(), done, None), MIN_VIDEO_SCORE)
        found = progress(found, f"{sequence.name}: detecting", sequence.stated_length(), done)
        while frames := _next_piece(found):
            indices = np.repeat(np.arange(len(frames)) + done, [len(each) for each in frames])
            rows = np.column_stack([indices, np.concatenate(frames)])
            np.savez(content := io.BytesIO(), rows=rows, end=done + len(frames))
            with staged_file(folder / f"{done}.npz") as scratch:
                scratch.write_bytes(content.getbuffer())
            done += len(frames)
            yield rows, done
        (folder / "finished").touch()


@contextmanager
def resumable(detector: Detector, output: Path) -> Iterator[Pieces]:
    """The pieces stay in `output/.state` until the block succeeds, or soon meets bad input."""
    pieces, started = Pieces(detector, output / ".state"), time.monotonic()
    fresh = not (output / ".state").exists()
    created = [path for path in (output, *output.parents) if not path.exists()]

    def forget() -> None:
        for folder in pieces.folders:
            shutil.rmtree(folder, ignore_errors=True)
        for folder in (output / ".state", *created):
            with suppress(OSError):
                folder.rmdir()  # only if empty: another video's job may be using it

    try:
        yield pieces
    except InputError:
        if fresh and time.monotonic() - started < PIECE_SECONDS:
            forget()
        raise
    forget()


def _next_piece(found: Iterator[np.ndarray]) -> list[np.ndarray]:
    frames, end = [], time.monotonic() + PIECE_SECONDS
    for rows in islice(found, PIECE_FRAMES):
        frames.append(rows)
        if time.monotonic() > end:
            break
    return frames


def _as_boxes(rows: np.ndarray, sequence: Sequence, count: int, start: int = 0) -> Boxes:
    frames, first = rows[:, 0] + sequence.first_frame, sequence.first_frame + start
    return Boxes.from_rows(
        frames, rows[:, 1:5], scores=rows[:, 5], first_frame=first, n_frames=count
    )
