"""Parts of a study that learn from other videos than the study's own split gives them.

Each is a study of its own in a subfolder, and so runs through the same rules.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import quote

from faunabench.data.omission import Omission
from faunabench.reporting.outline import LOO, ORACLE, Run
from faunabench.study.data import Data
from faunabench.study.plan import Study
from faunabench.study.roles import Roles, fold_roles, with_validation_joined

WITH_VAL, WITH_ALL = "setups/val", "setups/all"


@dataclass(frozen=True, eq=False, kw_only=True)
class Fold(Study):
    parent: Study
    omission: Omission
    pool: dict[str, str | None]  # the labelled sequences that it may learn from, with their splits

    @property
    def main(self) -> Study:
        return self

    @property
    def unseen(self) -> None:
        return None

    @property
    def footage(self) -> Data | None:
        return self.parent.footage

    @property
    def dataset(self) -> Data | None:
        return self.parent.dataset

    @property
    def sources(self) -> list[str]:
        return self.parent.sources

    @cached_property
    def runs(self) -> list[Run]:
        return [replace(run, setup="") for run in self.parent.runs if run.setup == LOO]

    @cached_property
    def roles(self) -> Roles:
        traits, dataset = self.parent.traits, self.parent.detector_splits
        pool = {n: s for n, s in self.pool.items() if not self.omission.covers_video(n, traits[n])}
        if self.detector_home is self:
            dataset = {n: split for n, split in dataset.items() if n not in self._omitted_videos}
        else:
            dataset = dataset | dict.fromkeys(self.parent.roles.held_out, "test")
        held_out = [n for n in self.parent.roles.scored if self.omission.covers_video(n, traits[n])]
        return fold_roles(pool, dataset, held_out, self.settings.tune, self.settings.seed)

    def tracked(self, source: str) -> list[str]:
        """The fold that leaves nothing out takes the sequences without truth."""
        if self.roles.scored or source == ORACLE:
            return self.roles.scored
        return [name for name, each in self.sequences.items() if not each.has_truth]

    @cached_property
    def detector_home(self) -> Study:
        """The study's own detectors serve, unless they could have seen what is left out."""
        if not (self.settings.trains and self.dataset):
            return self.parent
        unused = [] if self.settings.folds else self.parent.roles.held_out
        seen = self._omitted_videos - {*unused} or self.dataset.has_stills_of(self.omission)
        return self if seen else self.parent

    def boxes_home(self, source: str) -> Study:
        return self.detector_home if source in self.settings.detectors else self.parent

    @property
    def first_stage_home(self) -> Study:
        taught = self.parent.roles.taught
        leaks = any(self.omission.covers_video(name, self.parent.traits[name]) for name in taught)
        return self if leaks or self.detector_home is self else self.parent

    @cached_property
    def _omitted_videos(self) -> set[str]:
        """Of the detectors' dataset."""
        traits = self.dataset.traits if self.dataset else {}
        names = self.parent.detector_splits
        return {name for name in names if self.omission.covers_video(name, traits.get(name, {}))}


def make_folds(study: Study) -> dict[str, Fold]:
    """By subfolder: the `+val` setup, one fold for each scored video or pen, and one for all."""
    settings, scored = study.settings, study.roles.scored
    joined = with_validation_joined(study.roles.taught, settings.seed)
    pool = study.splits if settings.folds else dict.fromkeys(scored) | joined
    if settings.folds == "pen":
        pens = dict.fromkeys(study.traits[name]["pen"] for name in scored)
        omissions = {
            f"pen-{quote(pen, safe='')}": Omission(
                [name for name in study.sequences if study.traits[name].get("pen") == pen], [pen]
            )
            for pen in pens
        }
    else:
        omissions = {name: Omission([name]) for name in scored}
    parts = {WITH_VAL: (Omission(), joined), WITH_ALL: (Omission(), pool)}
    parts |= {f"folds/{name}": (omission, pool) for name, omission in omissions.items()}
    return {
        path: Fold(
            settings,
            study.folder / path,
            study.downloads,
            parent=study,
            omission=each,
            pool=dict(pool),
        )
        for path, (each, pool) in parts.items()
    }
