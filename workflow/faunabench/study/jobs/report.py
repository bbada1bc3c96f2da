"""Jobs that turn a study's measurements into tables, figures, the report and the artifact."""

from pathlib import Path

from faunabench.reporting.outline import PAPERS
from faunabench.study import fingerprints
from faunabench.study.jobs.analysis import exhibits, measurements
from faunabench.study.jobs.job import Job, operand, options
from faunabench.study.plan import Study

TABLES = [
    f"tables/{name}.{form}" for name in ("trackers", "detectors") for form in ("csv", "md", "tex")
]


def figures(study: Study) -> Job:
    return Job(measurements(study), [operand(study.folder)])


def tables(study: Study) -> Job:
    paper = study.settings.paper
    return _reading(figures(study), sorted((PAPERS / paper).iterdir()) if paper else [])


def report(study: Study) -> Job:
    made = [study.folder / name for name in (*TABLES, "figures")]
    job = tables(study).plus(inputs=[*made, *exhibits(study)])
    return _reading(job, [PAPERS.with_name("report.html.jinja")])


def artifact(study: Study) -> Job:
    parts = {"sequences": study, "unseen": study.unseen}
    footage = {name: part.footage.path for name, part in parts.items() if part and part.footage}
    flags = ["--footage"] * study.settings.publish_footage
    return Job([study.folder / "report.html"], [operand(study.folder), *options(**footage), *flags])


def _reading(job: Job, files: list[Path]) -> Job:
    """The package's own files count by their content, since installing dates them anew."""
    return job.knowing(fingerprints.of_contents(files))
