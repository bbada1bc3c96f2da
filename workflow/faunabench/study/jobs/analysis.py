"""Jobs that score, compare, describe and draw, and what the report needs of them."""

from pathlib import Path

from faunabench.reporting.outline import LOO, NO_DETECTOR, PLUS_VAL
from faunabench.study.jobs.job import Job, on_dataset, on_sequences, operand, options
from faunabench.study.outline import outline_of
from faunabench.study.plan import Study


def evaluate_tracks(study: Study, source: str, method: str) -> Job:
    tracks, names = study.folder / "tracks" / source / method, study.roles.scored
    job = on_sequences(study, names, operand(tracks), truth=True)
    return job.plus(*options(only=names), inputs=[tracks]).running("cli.evaluate:_score_tracks")


def evaluate_detections(study: Study, detector: str) -> Job:
    file = study.folder / "image_detections" / detector / "detections.json"
    job = on_dataset(study, operand(file), "--split=held-out")
    return job.plus(inputs=[file]).running("cli.evaluate:_score_detections")


def compare_trackers(study: Study, source: str) -> Job:
    runs = [run for run in study.runs if outline_of(study).compared_on(run) == source]
    files = {run.method: study.folder / "scores/trackers" / f"{run.folder}.json" for run in runs}
    job = on_sequences(study, study.roles.scored, *_labelled(files), metadata=True)
    return job.plus(*options(seed=study.settings.seed), inputs=files.values())


def events(study: Study) -> Job:
    """On the first source of boxes."""
    outline, names = outline_of(study), study.roles.scored
    runs = [run for run in study.runs if outline.compared_on(run) == outline.scored_sources[0]]
    several = len(study.settings.presets) > 1
    tracks = {
        run.label if several else run.name: study.folder / "tracks" / run.folder for run in runs
    }
    size = ["--arena-cm", *map(str, study.settings.arena_cm)] if study.settings.arena_cm else []
    job = on_sequences(study, names, *_labelled(tracks), truth=True)
    return job.plus(*size, *options(only=names), inputs=tracks.values())


def lapses(study: Study) -> Job:
    """MOTIP's conflicts are also surveyed on all videos, with its best setup that has one model."""
    runs = [run for run in study.runs if run.tracker in study.settings.learned and not run.stitched]
    tracks = {run.name: study.folder / "tracks" / run.folder for run in runs}
    plain = [run for run in runs if run.detections == NO_DETECTOR and not run.remedy]
    single = sorted(
        (run for run in plain if run.setup != LOO), key=lambda run: run.setup != PLUS_VAL
    )
    survey = [study.folder / "surveys" / run.folder for run in single[:1]]
    job = on_sequences(study, study.roles.scored, *_labelled(tracks), truth=True)
    chosen = options(only=study.roles.scored, survey=survey)
    return job.plus(*chosen, inputs=[*tracks.values(), *survey])


def picture_failures(study: Study) -> Job:
    dataset, folder = study.folder / "dataset", study.folder / "image_detections"
    files = {name: folder / name / "detections.json" for name in study.settings.detectors}
    return Job([dataset, *files.values()], [operand(dataset), *_labelled(files)])


def compare_detectors(study: Study) -> Job:
    return picture_failures(study).plus(*options(seed=study.settings.seed))


def describe_sequences(study: Study) -> Job:
    splits = study.folder / "splits.json"
    job = on_sequences(study, list(study.splits), truth=True, metadata=True)
    return job.plus(*options(splits=splits), inputs=[splits])


def sequence_splits(study: Study) -> dict[str, str]:
    """The split that the data gives each labelled sequence, or else the part that it plays."""
    roles = dict.fromkeys(study.roles.trained_on, "train")
    roles |= dict.fromkeys(study.roles.tuned_on, "val") | dict.fromkeys(study.roles.scored, "test")
    return {name: given or roles.get(name, "train") for name, given in study.splits.items()}


def draw(study: Study) -> Job:
    clip, tracks = outline_of(study).clip, study.folder / "tracks" / study.runs[0].folder
    assert clip
    return on_sequences(study, [clip], operand(tracks)).plus(*options(only=clip), inputs=[tracks])


def observe(study: Study, sequence: str) -> Job:
    assert study.observer
    settings, tracks = study.settings, study.folder / "tracks" / study.observer.folder
    chosen = options(only=sequence, scale=settings.scale, unit=settings.unit)
    return on_sequences(study, [sequence], operand(tracks)).plus(*chosen, "--flat", inputs=[tracks])


def measurements(study: Study) -> list[Path]:
    """What the tables and figures are made from."""
    outline = outline_of(study)
    names = ["study.json", *(f"scores/trackers/{run.folder}.json" for run in outline.scored_runs)]
    names += [f"comparisons/trackers/{source}" for source in outline.scored_sources]
    names += [f"scores/detectors/{name}.json" for name in outline.detectors]
    names += [f"models/{name}/curves.csv" for name in outline.recipes]
    names += [f"{folder}/curves.csv" for each in outline.trainings for folder in each.folders]
    names += [f"animals/{name}" for name in outline.observed]
    names += ["lapses"] if outline.lapses else []
    names += [f"timings/{name}.json" for name in outline.detectors if outline.timed]
    names += ["comparisons/detectors", "statistics/images"] if outline.detectors else []
    names += ["image_budget/summary"] if outline.image_budget else []
    names += ["events"] if outline.events else []
    names += ["statistics/sequences"] if outline.labelled else []
    files = [study.folder / name for name in names]
    return files + (measurements(study.unseen) if study.unseen else [])


def exhibits(study: Study) -> list[Path]:
    """What else the report shows or points to."""
    outline = outline_of(study)
    names = [f"tracks/{run.folder}" for run in outline.runs]
    plots = ("progress.png", "importance.png")
    names += [f"tuning/{run.folder}/{plot}" for run in outline.tuned_runs for plot in plots]
    names += ["failures"] if outline.detectors else []
    names += ["clip.mp4"] if outline.clip else []
    files = [study.folder / name for name in names]
    return files + (exhibits(study.unseen) if study.unseen else [])


def _labelled(files: dict[str, Path]) -> list[str]:
    return [f"{label}={file}" for label, file in files.items()]
