"""The part of a job that reads boxes."""

from faunabench.data.outline import outline_file
from faunabench.reporting.outline import NO_DETECTOR, ORACLE
from faunabench.study.jobs.job import Job, on_sequences, options
from faunabench.study.plan import Study


def on_boxes(
    study: Study,
    source: str,
    names: list[str],
    truth: bool = False,
    *,
    swapped: bool = False,
    only: list[str] | None = None,
) -> Job:
    """A job on the sequences' boxes from `source`, which may have seen `swapped` colours."""
    oracle, own_file = source == ORACLE, source not in (ORACLE, NO_DETECTOR)
    job = on_sequences(study, names, truth=truth or oracle, detections=own_file)
    job = job.plus(*options(only=only or names))
    if oracle:
        return job.plus("--oracle")
    detected = study.filmed(names) if source in study.settings.detectors else []
    home = study.boxes_home(source).folder / ("swapped" if swapped else "")
    files = [home / "detections" / source / f"{name}.txt" for name in detected]
    return job.plus(*options(detections=files[0].parent if files else None), inputs=files)


def with_outline(job: Job, study: Study, names: list[str]) -> Job:
    if not (given := study.settings.outline):
        return job
    files = dict.fromkeys(filter(None, (outline_file(given, name) for name in names)))
    return job.reading(*files).plus(*options(outline=given))
