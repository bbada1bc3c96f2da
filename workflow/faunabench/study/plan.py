"""What a study runs, decided from its settings and a listing of its data, before any job."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from faunabench.data.sequences import Sequence
from faunabench.reporting.outline import ORACLE, OWN_DETECTIONS, Outline, Run
from faunabench.study.data import Data, Downloads, SimulatedData, find_data
from faunabench.study.roles import Roles, assign_roles
from faunabench.study.settings import StudySettings
from faunabench.tracking.catalog import find_tracker


@dataclass(frozen=True)
class Study:
    settings: StudySettings
    folder: Path  # where its results go
    downloads: Downloads
    parent: Study | None = None  # for unseen footage: the study whose models and values it tests

    @property
    def main(self) -> Study:
        return self.parent or self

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
        )
        return Study(settings, self.folder / "unseen", self.downloads, parent=self)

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
    def roles(self) -> Roles:
        """A name that is both in the dataset and among the sequences is taken as one video."""
        settings, dataset = self.settings, self.main.dataset
        learnt_from = dataset.splits(dataset.videos) if dataset and settings.trains else {}
        if self.parent:
            trained_on = [name for name in self.splits if name in self.parent.roles.trained_on]
            return Roles([], trained_on, [], list(self.splits))
        labelled = self.splits if settings.trackers else {}
        roles = assign_roles(labelled, learnt_from, settings.tune, settings.seed)
        if settings.score:
            return replace(roles, scored=[n for n in labelled if labelled[n] == settings.score])
        return roles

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

    @cached_property
    def runs(self) -> list[Run]:
        settings = self.settings
        return [
            Run(tracker, source, preset, overfit, stitched)
            for source in self.sources
            for preset in settings.presets
            for tracker in settings.trackers
            for overfit in (False, True)
            if not overfit or (tracker in settings.overfit and source == self.sources[0])
            for stitched in (False, True)
            if not stitched or (settings.stitch and not find_tracker(tracker).offline)
        ]

    def run(self, source: str, method: str) -> Run:
        return next(run for run in self.runs if (run.detections, run.method) == (source, method))

    def tuning_of(self, run: Run) -> Run | None:
        """The main study's run whose search gives this run its values.

        The oracle and unseen footage test the values that were found on the detections.
        """
        if not (self.settings.tune or run.overfit):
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

    @cached_property
    def outline(self) -> Outline:
        settings, runs = self.settings, self.runs
        clips = self.filmed(self.tracked(runs[0].detections)) if runs else []
        detectors = settings.detectors if self.dataset else []
        return Outline(
            name=settings.name,
            paper=settings.paper,
            detectors=detectors,
            recipes={name: settings.recipe(name) for name in detectors if settings.trains},
            timed=bool(settings.timing and detectors),
            image_budget=bool(settings.image_budget and detectors),
            runs=runs,
            tuned_runs=[run for run in runs if not self.parent and self.tuning_of(run) == run],
            tuned=settings.tune,
            labelled=list(self.splits),
            scored=self.roles.scored,
            trained_on=self.roles.trained_on,
            tuned_on=self.roles.tuned_on,
            frameless=[name for name, each in self.sequences.items() if not each.has_frames],
            simulated=[name for name, each in self.sequences.items() if each.simulated],
            clip=next(iter(clips), None),
            events=settings.events,
            pedestrian_filter=settings.pedestrian_filter,
            unseen=bool(self.unseen),
        )
