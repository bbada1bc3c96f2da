"""What a study runs, decided from its settings and a listing of its data, before any job."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from faunabench.common.errors import InputError
from faunabench.data.datasets import dataset_sources, labelled_videos
from faunabench.data.sequences import Sequence, find_sequences
from faunabench.data.simulate import planned_sequences
from faunabench.data.splits import given_splits
from faunabench.reporting.outline import ORACLE, OWN_DETECTIONS, Outline, Run
from faunabench.study.config import ConfigError, at
from faunabench.study.roles import Roles, assign_roles
from faunabench.study.settings import StudySettings


@dataclass(frozen=True)
class Study:
    settings: StudySettings
    folder: Path  # where its results go

    @property
    def sequences_path(self) -> Path | None:
        return self.folder / "simulated" if self.settings.simulate else self.settings.sequences

    @property
    def dataset_path(self) -> Path | None:
        """What the detectors learn from: the images, or else the sequences' frames."""
        return (self.settings.images or self.sequences_path) if self.settings.detectors else None

    @cached_property
    def sequences(self) -> dict[str, Sequence]:
        found = []
        if self.settings.simulate:
            found = planned_sequences(self.folder / "simulated", self.settings.simulate["videos"])
        elif self.settings.sequences:
            found = find_sequences(self.settings.sequences)
        return {sequence.name: sequence for sequence in found}

    @cached_property
    def dataset_videos(self) -> list[Sequence]:
        """The sequences that the detectors' dataset consists of; none if it is still images."""
        if self.settings.images:
            return labelled_videos(self.settings.images)
        usable = [each for each in self.sequences.values() if each.has_truth and each.has_frames]
        return usable if self.settings.detectors else []

    @cached_property
    def roles(self) -> Roles:
        """A name that is both in the dataset and among the sequences is taken as one video."""
        labelled = [each for each in self.sequences.values() if each.has_truth]
        videos, dataset = self.sequences_path, self.dataset_path
        return assign_roles(
            given_splits(videos, labelled) if videos and self.settings.trackers else {},
            given_splits(dataset, self.dataset_videos) if dataset and self.dataset_videos else {},
            self.settings.tune,
            self.settings.seed,
        )

    def tracked(self, source: str) -> list[str]:
        """The sequences that are scored, and those without truth."""
        return [
            name
            for name, sequence in self.sequences.items()
            if name in self.roles.scored or not (sequence.has_truth or source == ORACLE)
        ]

    def filmed(self, names: list[str]) -> list[str]:
        return [name for name in names if self.sequences[name].has_frames]

    def used(self, source: str) -> list[str]:
        """The sequences that are tracked or tuned on."""
        return list(dict.fromkeys([*self.tracked(source), *self.roles.tuned_on]))

    @cached_property
    def sources(self) -> list[str]:
        """Where the trackers' boxes come from: detectors, the sequences' own files, the truth."""
        used = self.used(OWN_DETECTIONS)
        oracle = [ORACLE] if self.settings.oracle else []
        if self.settings.detectors and self.filmed(used):
            return [*self.settings.detectors, *oracle]
        if oracle and not any(self.sequences[name].detections_file for name in used):
            return oracle
        return [OWN_DETECTIONS, *oracle]

    @cached_property
    def outline(self) -> Outline:
        runs = [
            Run(tracker, source) for source in self.sources for tracker in self.settings.trackers
        ]
        clips = self.filmed(self.tracked(runs[0].detections)) if runs else []
        return Outline(
            name=self.settings.name,
            detectors=self.settings.detectors,
            runs=runs,
            scored=self.roles.scored,
            trained_on=self.roles.trained_on,
            tuned_on=self.roles.tuned_on,
            frameless=[name for name, each in self.sequences.items() if not each.has_frames],
            simulated_images=any(each.simulated for each in self.dataset_videos),
            simulated=[name for name, each in self.sequences.items() if each.simulated],
            clip=next(iter(clips), None),
        )

    def check(self) -> None:
        """Refuse now what would otherwise fail in a job."""
        settings, here = self.settings, ("studies", self.settings.name)
        with at(*here, "images"):
            if settings.images:
                if self.folder.resolve().is_relative_to(settings.images.resolve()):
                    raise InputError(
                        f"{settings.images}: holds the results folder; keep them apart"
                    )
                dataset_sources(settings.images)
        with at(*here, "sequences"):
            for sequence in self.sequences.values() if settings.sequences else []:
                sequence.sources()
            if settings.detectors and not (settings.images or self.dataset_videos):
                raise InputError("none has both truth and frames, so the detectors need images")
            self._check_tracking()
        for detector in settings.detectors:
            init = settings.init(detector)
            if init.lower() not in ("none", "coco") and not Path(init).is_file():
                raise ConfigError([*here, "parameters", detector, "init"], f"{init}: no such file")

    def _check_tracking(self) -> None:
        settings, here = self.settings, ("studies", self.settings.name)
        scored, source = self.roles.scored, self.sources[0]
        for key, wanted in (("oracle", settings.oracle), ("tune", settings.tune)):
            if wanted and not scored:
                raise ConfigError([*here, key], "no sequence has gt/gt.txt")
        for name in self.used(source) if settings.trackers else []:
            sequence = self.sequences[name]
            detected = source in settings.detectors and sequence.has_frames
            if source != ORACLE and not (detected or sequence.detections_file):
                raise InputError(f"{sequence.path}: has no det/det.txt, and no detector runs on it")
            for tracker in [] if sequence.has_frames else settings.trackers:
                if settings.wants(tracker).requires_appearance:
                    cause = f"{tracker} needs frames to look at, and {sequence.path} has none"
                    raise ConfigError([*here, "trackers"], cause)
