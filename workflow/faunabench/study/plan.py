"""What a study runs, decided from its settings and a listing of its data, before any job."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from faunabench.common.errors import unknown
from faunabench.data.omission import Omission
from faunabench.data.sequence import Sequence
from faunabench.data.splits import split_videos
from faunabench.reporting.outline import (
    DEFAULT_PRESET,
    LOO,
    NO_DETECTOR,
    ORACLE,
    OWN_DETECTIONS,
    PLUS_VAL,
    TRAIN,
    Run,
)
from faunabench.study.data import Data, Downloads, SimulatedData, find_data
from faunabench.study.roles import Roles, assign_roles
from faunabench.study.settings import StudySettings
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.external import READY_MADE
lazy from faunabench.study.folds import WITH_ALL, WITH_VAL, Fold, make_folds


@dataclass(frozen=True, eq=False)
class Study:
    settings: StudySettings
    folder: Path  # where its results go
    downloads: Downloads
    parent: Study | None = None  # for unseen footage: the study whose models and values it tests

    @property
    def main(self) -> Study:
        """The study that tunes and trains for this one."""
        return self.parent or self

    @property
    def root(self) -> Study:
        return self.parent.root if self.parent else self

    @property
    def detector_home(self) -> Study:
        """The study that holds this one's dataset and detectors."""
        return self.parent.detector_home if self.parent else self

    def boxes_home(self, source: str) -> Study:
        """The study that holds this one's detections, and their cues."""
        return self

    @property
    def first_stage_home(self) -> Study:
        """The study that holds MOTIP's pre-trained detector."""
        return self

    @cached_property
    def folds(self) -> dict[str, Fold]:
        return make_folds(self)

    def trainers(self, run: Run) -> list[Study]:
        """The studies that learn for a run: this one, or some of its folds."""
        if run.setup == LOO:
            folds = [fold for path, fold in self.folds.items() if path != WITH_VAL]
            return [fold for fold in folds if fold.tracked(run.detections)]
        return [self.folds[WITH_VAL] if run.setup == PLUS_VAL else self]

    @cached_property
    def unseen(self) -> Study | None:
        """The same detectors and trackers on other footage, with nothing learnt from it."""
        settings, entry = self.settings, self.settings.unseen
        if not entry:
            return None
        settings = replace(
            settings,
            sequences=entry["sequences"],
            track_with=entry.get("track_with", settings.track_with),
            simulate={},
            score=None,
            oracle=False,
            animals=None,
            corrections=None,
            events=False,
            unseen={},
            overfit=[],
            folds=None,
            outline=None,
            scale=None,
            unit=None,
            trackers=[name for name in settings.trackers if not name.startswith(READY_MADE)],
            setups=settings.setups if settings.setups in ([], [TRAIN]) else [PLUS_VAL],
        )
        parent = self.folds[WITH_ALL] if self.settings.folds else self
        return Study(settings, self.folder / "unseen", self.downloads, parent=parent)

    @cached_property
    def footage(self) -> Data | None:
        settings = self.settings
        if settings.simulate and not settings.sequences:
            return SimulatedData(self.folder / "simulated", settings.simulate)
        return find_data(settings.sequences, self.downloads) if settings.sequences else None

    @cached_property
    def dataset(self) -> Data | None:
        """What the detectors learn from and are scored on: the images, or else the footage."""
        settings = self.settings
        if self.parent or not settings.detectors:
            return None
        if settings.images:
            return find_data(settings.images, self.downloads)
        return self.footage if settings.trains else None

    @cached_property
    def sequences(self) -> dict[str, Sequence]:
        return {each.name: each for each in self.footage.sequences} if self.footage else {}

    @cached_property
    def splits(self) -> dict[str, str | None]:
        """The labelled sequences, each with the split that its data gives it."""
        labelled = [each for each in self.sequences.values() if each.has_truth]
        return self.footage.splits(labelled) if self.footage else {}

    @cached_property
    def traits(self) -> dict[str, dict[str, str]]:
        known = self.footage.traits if self.footage else {}
        return {name: known.get(name, {}) for name in self.sequences}

    @cached_property
    def detector_splits(self) -> dict[str, str | None]:
        """The sequences in the detectors' dataset, each with the split that the data gives it."""
        dataset = self.dataset
        return dataset.splits(dataset.videos) if dataset and self.settings.trains else {}

    @cached_property
    def roles(self) -> Roles:
        """A name that is both in the dataset and among the sequences is taken as one video."""
        settings = self.settings
        if self.parent:
            learnt = self.parent.roles
            trained_on = [name for name in self.splits if name in learnt.trained_on]
            taught = dict.fromkeys(name for name in self.splits if name in learnt.taught)
            return Roles([], trained_on, [], list(self.splits), taught)
        labelled = self.splits if settings.trackers else {}
        tune, teach = (
            bool(each and not settings.folds) for each in (settings.tune, settings.taught)
        )
        roles = assign_roles(labelled, self.detector_splits, tune, settings.seed, teach)
        if settings.folds:  # which tune and train by themselves
            everything = list(labelled)
            taught = dict(labelled)
            roles = replace(
                roles, scored=everything, tuned_on=everything * settings.tune, taught=taught
            )
        if settings.score:
            scored = [name for name in labelled if labelled[name] == settings.score]
            taught = {name: split for name, split in roles.taught.items() if name not in scored}
            roles = replace(roles, scored=scored, taught=taught or roles.taught)
        return roles

    @cached_property
    def lessons(self) -> tuple[list[str], list[str]]:
        """The videos that train an end-to-end tracker, and those that choose its checkpoint."""
        taught = self.roles.taught
        splits = split_videos({n: taught[n] for n in self.filmed(list(taught))}, self.settings.seed)
        training, validation = ([n for n in splits if splits[n] == s] for s in ("train", "val"))
        return training or validation, validation or training

    def stills_among(self, names: list[str]) -> list[str]:
        """Those of the sequences of which the detectors' training has still images."""
        dataset = self.dataset if self.settings.trains else None
        return [name for name in names if dataset and dataset.has_stills_of(Omission([name]))]

    @cached_property
    def sources(self) -> list[str]:
        """Where the trackers' boxes come from: detectors, the sequences' own files, the truth."""
        used = [*self.tracked(OWN_DETECTIONS), *self.roles.tuned_on]
        oracle = [ORACLE] if self.settings.oracle else []
        if self.settings.track_with and self.filmed(used):
            return [*self.settings.track_with, *oracle]
        if oracle and not any(self.sequences[name].detections_file for name in used):
            return oracle
        return [OWN_DETECTIONS, *oracle]

    @property
    def proposals_source(self) -> str:
        """MOTRv2's: that which it was trained with, if it is at hand."""
        return next(
            (each for each in self.root.sources if each in self.sources and each != ORACLE),
            self.sources[0],
        )

    @cached_property
    def runs(self) -> list[Run]:
        settings = self.settings
        runs = [
            Run(tracker, source, preset, overfit, setup=setup)
            for source in self.sources
            for preset in dict.fromkeys([*settings.presets, DEFAULT_PRESET])
            for tracker in settings.trackers
            if tracker not in settings.apart and preset in settings.presets_of(tracker)
            for setup in settings.setups_of(tracker)
            for overfit in (False, True)
            if not overfit or (tracker in settings.overfit and source == self.sources[0])
        ]
        for tracker in settings.apart:
            [preset] = settings.presets_of(tracker)
            source = self.proposals_source if settings.wants(tracker, preset).boxes else NO_DETECTOR
            runs += [
                Run(tracker, source, preset, setup=setup, remedy=remedy)
                for setup in settings.setups_of(tracker)
                for remedy in (False, True)[
                    : 1 + (settings.remedies and tracker in settings.learned)
                ]
            ]
        return [
            replace(run, stitched=stitched)
            for run in sorted(runs, key=lambda run: run.detections == ORACLE)
            for stitched in (False, True)
            if not stitched or (settings.stitch and not find_tracker(run.tracker).offline)
        ]

    @cached_property
    def observed(self) -> list[str]:
        """The videos without truth, whose animals are measured."""
        return [
            name for name, each in self.sequences.items() if self.observer and not each.has_truth
        ]

    @property
    def observer(self) -> Run | None:
        """The run whose tracks are measured: longterm's, or else the first."""
        runs = [run for run in self.runs if run.detections != ORACLE]
        return min(runs, key=lambda run: run.tracker != "longterm", default=None)

    @cached_property
    def _runs_by_folder(self) -> dict[str, Run]:
        return {f"{run.detections}/{run.method}": run for run in self.runs}

    def run(self, source: str, method: str) -> Run:
        if (folder := f"{source}/{method}") not in self._runs_by_folder:
            raise unknown("tracks", folder, self._runs_by_folder)
        return self._runs_by_folder[folder]

    def tuning_of(self, run: Run) -> Run | None:
        """The main study's run whose search gives this run its values.

        The oracle and unseen footage test the values that were found on the detections.
        """
        if not (self.settings.tune or run.overfit) or run.tracker in self.settings.apart:
            return None
        sources, run = self.main.sources, run.plain
        own = run.detections in sources and run.detections != ORACLE
        return run if own else replace(run, detections=sources[0])

    def tracked(self, source: str) -> list[str]:
        """The sequences that are scored, and those without truth."""
        return [
            name
            for name, sequence in self.sequences.items()
            if name in self.roles.scored or not (sequence.has_truth or source == ORACLE)
        ]

    def used(self, source: str) -> list[str]:
        """The sequences whose boxes from this source are tracked or tuned on."""
        tuned = source != ORACLE or self.sources == [ORACLE]
        return list(dict.fromkeys([*self.tracked(source), *(self.roles.tuned_on if tuned else [])]))

    def filmed(self, names: list[str]) -> list[str]:
        return [name for name in names if self.sequences[name].has_frames]
