"""Jobs that fetch, simulate and split data."""

from faunabench.study import fingerprints
from faunabench.study.data import Downloads
from faunabench.study.folds import Fold
from faunabench.study.jobs.job import Job, operand, options
from faunabench.study.plan import Study


def fetch(downloads: Downloads, name: str) -> Job:
    return Job(
        [],
        [
            name,
            *options(archives=downloads.folder / "archives", catalogue=downloads.catalogue_file),
        ],
        fingerprints.of_files([downloads.catalogue_file]),
    )


def simulate(study: Study) -> Job:
    values = dict(study.settings.simulate, seed=study.settings.seed)
    flags = ["--truth-only"] if values.pop("truth_only", False) else []
    return Job([], [*options(**values), *flags])


def split(study: Study) -> Job:
    dataset = study.dataset
    assert dataset
    chosen = options(test=study.roles.held_out, seed=study.settings.seed)
    if isinstance(study, Fold):
        chosen += options(
            without=list(study.omission.videos), without_pen=list(study.omission.pens)
        )
    return Job(dataset.inputs, [operand(dataset.path), *chosen], dataset.dataset_fingerprint())
