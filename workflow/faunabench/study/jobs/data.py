"""Jobs that fetch, simulate and split data."""

from faunabench.data.omission import NOTHING
from faunabench.study import fingerprints
from faunabench.study.data import Downloads, OwnData
from faunabench.study.folds import Fold
from faunabench.study.jobs.job import Job, on_dataset, operand, options
from faunabench.study.plan import Study


def fetch(downloads: Downloads, name: str) -> Job:
    return Job(
        [],
        [
            name,
            *options(archives=downloads.folder / "archives", catalogue=downloads.catalogue_file),
        ],
        fingerprints.of_contents([downloads.catalogue_file]),
    )


def simulate(study: Study) -> Job:
    values = dict(study.settings.simulate, seed=study.settings.seed)
    flags = ["--truth-only"] if values.pop("truth_only", False) else []
    return Job([], [*options(**values), *flags])


def split(study: Study) -> Job:
    return _split(study, [], study.roles.held_out)


def split_for_training(study: Study) -> Job:
    """Without the test videos, so that correcting their labels retrains nothing."""
    return _split(study, unseen_videos(study), [])


def unseen_videos(study: Study) -> list[str]:
    """The user's videos in the detectors' dataset from which they do not learn."""
    splits = study.root.detector_splits if isinstance(study.dataset, OwnData) else {}
    return [name for name in splits if splits[name] == "test" or name in study.roles.held_out]


def _split(study: Study, without: list[str], test: list[str]) -> Job:
    dataset, omission = study.dataset, study.omission if isinstance(study, Fold) else NOTHING
    assert dataset
    without = [*omission.videos, *without]
    chosen = options(
        test=test, seed=study.settings.seed, without=without, without_pen=[*omission.pens]
    )
    sources = () if dataset.inputs else (dataset.path,)
    job = Job(dataset.inputs, [operand(dataset.path), *chosen], sources=sources)
    if videos := [each for each in dataset.videos if each.name not in without]:
        return job.knowing(dataset.fingerprint(videos, truth=True, metadata=True))
    return job.knowing(dataset.dataset_fingerprint())


def describe_images(study: Study) -> Job:
    return on_dataset(study)
