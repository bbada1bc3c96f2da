"""One video's parts, and reading them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.progress import progress
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot
from faunabench.data.images import list_images, read_image
from faunabench.data.outline import Outline, within
from faunabench.data.truth import check_identities, counted
lazy from faunabench.data.video import read_video, video_frame_rate, video_frame_times, video_length


@dataclass(frozen=True)
class Sequence:
    """Where a sequence's parts are. Any of them may be missing."""

    name: str
    path: Path
    truth_file: Path | None = None
    detections_file: Path | None = None
    pixels: Path | None = None  # a video, or a folder of images
    length: int | None = None
    frame_rate: float | None = None
    size: tuple[int, int] | None = None  # width, height
    animals: int | None = None
    simulated: bool = False
    point_size: float | None = None  # of a box round a point in its tables
    outline: Outline | None = None  # detections outside it are dropped

    @property
    def has_frames(self) -> bool:
        return self.pixels is not None

    @property
    def video(self) -> Path | None:
        return self.pixels if self.pixels and not self.pixels.is_dir() else None

    @property
    def has_truth(self) -> bool:
        return self.truth_file is not None

    @cached_property
    def first_frame(self) -> int:
        """0 if the sequence's own tables count frames from 0, otherwise 1."""
        tables = {self.truth_file, self.detections_file}
        return min((read_mot(path, 1).first_frame for path in tables if path), default=1)

    def frames(self) -> Iterator[np.ndarray]:
        """Yield every frame as BGR pixels."""
        if self.pixels is None:
            raise InputError(f"{self.path}: has no frames: neither img1/ nor a video")
        frames = read_video(video) if (video := self.video) else map(read_image, self.frame_files())
        count = 0
        for frame in frames:
            count += 1
            yield frame
        self._check_frame_count(count)

    def aligned(self, boxes: Boxes) -> Boxes:
        """From the first image on. A table that counts from 0 may have nothing in its frame 0."""
        return boxes.spanning(min(self.first_frame, boxes.first_frame), 0)

    def frames_of(self, aligned: Boxes) -> Iterator[np.ndarray]:
        """The images of the frames that the boxes span. Each box must have its image."""
        count, frames = 0, islice(self.frames(), aligned.n_frames)
        for frame in progress(frames, f"{self.name}: looking", aligned.n_frames):
            count += 1
            yield frame
        if aligned.offsets[count] < len(aligned):
            last = aligned.frames[-1]
            raise InputError(f"{self.name}: has {count} frames, but a detection in frame {last}")

    def frame_files(self) -> list[Path]:
        """The frames' image files, in order; none for a video."""
        if self.pixels is None or not self.pixels.is_dir():
            return []
        files = list_images(self.pixels)
        self._check_frame_count(len(files))
        return files

    def sources(self) -> list[Path]:
        """Every file of the sequence."""
        parts = (self.truth_file, self.detections_file, *self.path.glob("seqinfo.ini"))
        return [file for file in parts if file] + self.pixel_files()

    def pixel_files(self) -> list[Path]:
        """The images or the video, if any."""
        return self.frame_files() or ([self.pixels] if self.pixels else [])

    def playback_rate(self) -> float:
        """Frames a second: from seqinfo.ini, or else the video, or else 25."""
        return self.frame_rate or (self.video and video_frame_rate(self.video)) or 25.0

    def frame_times(self, count: int) -> np.ndarray | None:
        """Seconds since the first frame: `count` by seqinfo.ini's rate, or else the video's own."""
        if self.frame_rate:
            return np.arange(count) / self.frame_rate
        return video_frame_times(self.video) if self.video else None

    def stated_length(self) -> int | None:
        """The number of frames, as far as it is known without reading them."""
        return (
            self.length
            or len(self.frame_files())
            or (self.video and video_length(self.video))
            or None
        )

    def frame_size(self) -> tuple[int, int] | None:
        if self.size or not self.has_frames:
            return self.size
        return next(((frame.shape[1], frame.shape[0]) for frame in self.frames()), None)

    def truth(self) -> Boxes:
        """Every row of the truth, including those that do not count."""
        if self.truth_file is None:
            raise InputError(f"{self.path}: has no gt/gt.txt")
        truth = self.read_table(self.truth_file)
        if len(truth) and not counted(truth).any():
            raise InputError(f"{self.truth_file}: every row has confidence 0, which means 'ignore'")
        check_identities(self.truth_file, truth.select(counted(truth)))
        return truth

    def true_count(self) -> int:
        truth = self.truth()
        return len(np.unique(truth.ids[counted(truth)]))

    def detections(self, folder: Path | None = None, oracle: bool = False) -> Boxes:
        """The true boxes if `oracle`; else those in `folder`, or the sequence's own.

        A sequence without frames cannot have been through a detector, so it may lack a file in
        `folder`.
        """
        return within(self._detections(folder, oracle), self.outline)

    def _detections(self, folder: Path | None, oracle: bool) -> Boxes:
        if oracle:
            return _anonymous(self.truth())
        if folder is not None:
            cached = folder / f"{self.name}.txt"
            if cached.exists() or self.has_frames or not folder.is_dir():
                return self.read_table(cached).scored()
        if self.detections_file is None:
            raise InputError(f"{self.path}: has no det/det.txt; give a detector, or use the oracle")
        return self.read_table(self.detections_file).scored()

    def read_tracks(self, path: Path) -> Boxes:
        """A tracker's output, from the sequence's first frame on."""
        tracks = self.read_table(path)
        check_identities(path, tracks)
        return self.aligned(tracks)

    def read_table(self, path: Path) -> Boxes:
        boxes = read_mot(path, self.point_size)
        if self.length and boxes.n_frames > self.length:
            raise InputError(
                f"{path}, frame {boxes.frames[-1]}: past the end of the sequence, "
                f"which seqinfo.ini gives {self.length} frames"
            )
        return boxes.spanning(boxes.first_frame, self.length or 0)

    def _check_frame_count(self, count: int) -> None:
        if self.length and count != self.length:
            raise InputError(f"{self.pixels}: has {count} frames; seqinfo.ini says {self.length}")


def _anonymous(truth: Boxes) -> Boxes:
    """The rows that count as detections, ordered by place so that order reveals no identity."""
    truth = truth.select(counted(truth))
    order = np.lexsort(truth.xywh.T[::-1])
    return Boxes.from_rows(
        truth.frames[order],
        truth.xywh[order],
        first_frame=truth.first_frame,
        n_frames=truth.n_frames,
    )
