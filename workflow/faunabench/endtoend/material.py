"""What a training learns from: labelled videos and still images, with their proposals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from faunabench.common.errors import InputError
from faunabench.common.files import file_digest
from faunabench.data.boxes import Boxes, to_xyxy
from faunabench.data.images import LabelledImage, write_jpeg
from faunabench.data.sequence import Sequence
from faunabench.data.truth import counted, unlabelled_frames
from faunabench.detection.family import Progress
from faunabench.detection.training.batches import Steps
from faunabench.detection.training.ranks import Ranks
from faunabench.endtoend.augmentation import WHOLE, augment, pseudo_track
from faunabench.endtoend.clips import NO_PROPOSALS, Clip, Shot, clip_frames, clip_starts
from faunabench.endtoend.inference import proposals_by_frame

PROPOSAL_SCORE = 0.5


@dataclass(frozen=True)
class Material:
    training: list[Sequence]
    validation: list[Sequence]
    stills: list[LabelledImage]
    detect: Callable[[Sequence], Boxes]  # boxes that span the video; none if none are wanted
    still_detections: Mapping[str, np.ndarray]  # (n, 5) left, top, width, height and score

    def digests(self) -> list[Any]:
        """By content, as paths may change between a kill and the resume."""

        def of_boxes(boxes: Boxes) -> list[float]:
            return [len(boxes), float(boxes.xywh.sum()), int(boxes.ids @ boxes.frames)]

        return [
            [
                [
                    *map(file_digest, each.pixel_files()),
                    of_boxes(each.truth()),
                    of_boxes(self.detect(each)),
                ]
                for each in part
            ]
            for part in (self.training, self.validation)
        ] + [
            [file_digest(each.path), each.xywh.tolist(), self._proposals(each).tolist()]
            for each in self.stills
        ]

    def still_shots(self) -> list[Shot]:
        return [
            Shot(each.path, to_xyxy(each.xywh), np.arange(len(each.xywh)), self._proposals(each))
            for each in self.stills
        ]

    def video_shots(self, sequence: Sequence, scratch: Path) -> list[Shot]:
        """From the first labelled frame to the last. A video's are unpacked into `scratch`."""
        truth = sequence.truth().spanning(sequence.first_frame, 0)
        truth = truth.select(counted(truth))
        labelled = np.flatnonzero(np.diff(truth.offsets))
        if not len(labelled):
            raise InputError(f"{sequence.truth_file}: has no boxes to learn from")
        labelled = labelled[0] + np.flatnonzero(
            ~unlabelled_frames(truth)[labelled[0] : labelled[-1] + 1]
        )
        files = sequence.frame_files()
        if not files:
            wanted = set(labelled.tolist())
            for index, pixels in enumerate(sequence.frames()):
                files.append(scratch / sequence.name / f"{index}.jpg")
                if index in wanted:
                    write_jpeg(files[-1], pixels)
        if labelled[-1] >= len(files):
            last = labelled[-1] + truth.first_frame
            raise InputError(f"{sequence.truth_file}, frame {last}: past the last of the frames")
        detections = self.detect(sequence).spanning(truth.first_frame, len(files))
        proposals = proposals_by_frame(detections, PROPOSAL_SCORE)
        xyxy, ids = truth.xyxy, np.unique(truth.ids, return_inverse=True)[1]
        return [
            Shot(files[i], xyxy[truth.rows(i)], ids[truth.rows(i)], proposals[i])
            for i in labelled.tolist()
        ]

    def _proposals(self, image: LabelledImage) -> np.ndarray:
        rows = self.still_detections.get(image.name, NO_PROPOSALS)
        rows = rows[rows[:, 4] >= PROPOSAL_SCORE]
        return np.column_stack([to_xyxy(rows[:, :4]), rows[:, 4]])


class Clips(Steps[Clip]):
    def __init__(
        self, material: Material, scratch: Path, recipe: Mapping[str, Any], seed: int, ranks: Ranks
    ) -> None:
        self._recipe, self._stills = recipe, material.still_shots()
        videos = [material.video_shots(each, scratch) for each in material.training]
        self._starts = [
            (each, start) for each in videos for start in clip_starts(len(each), recipe)
        ]
        count = len(self._starts) + len(self._stills)
        super().__init__(recipe, count, recipe["epoch_clips"] or count, seed, ranks)

    def make(self, index: int, progress: Progress, rng: np.random.Generator) -> Clip:
        if index < len(self._starts):
            video, start = self._starts[index]
            clip = [video[at].load() for at in clip_frames(start, len(video), self._recipe, rng)]
            return augment(clip, [WHOLE] * len(clip), self._recipe, rng)
        still = self._stills[index - len(self._starts)].load()
        windows = pseudo_track(still, self._recipe, rng)
        return augment([still] * len(windows), windows, self._recipe, rng)
