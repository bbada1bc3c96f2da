"""The files, options and fingerprints of a study's jobs. Rules name these by their wildcards."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faunabench.reporting.outline import ORACLE, slug
from faunabench.study import fingerprints
from faunabench.study.plan import Study
from faunabench.tracking.cues.names import motion_cue, motion_name


@dataclass(frozen=True)
class Job:
    inputs: list[Path]  # made by other jobs
    arguments: list[str]  # for the command, all but its output
    fingerprint: str = ""  # of the user's files that it reads

    def plus(self, *arguments: object, inputs: Iterable[Path] = ()) -> "Job":
        return Job(
            [*self.inputs, *inputs], [*self.arguments, *map(str, arguments)], self.fingerprint
        )


def simulate(study: Study) -> Job:
    return Job([], _options(**study.settings.simulate, seed=study.settings.seed))


def split(study: Study) -> Job:
    path = study.dataset_path
    assert path
    arguments = [_operand(path), *_options(test=study.roles.held_out, seed=study.settings.seed)]
    if study.settings.simulate and not study.settings.images:
        return Job([path], arguments)
    return Job([], arguments, fingerprints.of_dataset(path))


def train(study: Study, detector: str) -> Job:
    settings, dataset = study.settings, study.folder / "dataset"
    overrides, init = settings.overrides(detector), settings.init(detector)
    inputs, fingerprint = [dataset], ""
    if init == "coco":
        inputs.append(study.folder.parent / ".downloads/detectors" / f"{detector}.pth")
        overrides = overrides | {"init": inputs[-1]}
    elif init.lower() != "none":
        fingerprint = fingerprints.of_files([Path(init)])
    options = _options(
        detector=detector,
        set=_assignments(overrides),
        seed=settings.seed,
        device=settings.device,
        state=study.folder / "state/models" / detector,
    )
    return Job(inputs, [_operand(dataset), *options], fingerprint)


def detect_images(study: Study, detector: str) -> Job:
    dataset, model = study.folder / "dataset", _model(study, detector)
    options = _options(split="held-out", detector=model, device=study.settings.device)
    return Job([dataset, model], [_operand(dataset), *options])


def detect_sequence(study: Study, detector: str, sequence: str) -> Job:
    model = _model(study, detector)
    options = _options(detector=model, device=study.settings.device)
    return _on_sequences(study, [sequence]).plus(*options, inputs=[model])


def embedder(study: Study) -> Job:
    name = study.settings.embedder
    return Job([], [name], fingerprints.of_files([Path(name)]) if Path(name).is_file() else "")


def embed(study: Study, source: str) -> Job:
    model = study.folder / "embedder.pt"
    options = _options(model=model, device=study.settings.device)
    return _on_boxes(study, source, study.filmed(study.used(source))).plus(*options, inputs=[model])


def motion(study: Study, source: str, cue: str) -> Job:
    wanted = (study.settings.wants(tracker).motion for tracker in study.settings.trackers)
    chosen = next(each for each in wanted if each and motion_cue(each) == cue)
    options = _options(method=motion_name(chosen), mask_above=chosen.mask_above)
    return _on_boxes(study, source, study.filmed(study.used(source))).plus(*options)


def tune(study: Study, source: str, tracker: str) -> Job:
    settings = study.settings
    state = study.folder / "state/tuning" / source / tracker
    job = _with_tracker(study, source, tracker, study.roles.tuned_on, truth=True)
    return job.plus(*_options(trials=settings.trials, seed=settings.seed, state=state))


def track(study: Study, source: str, tracker: str) -> Job:
    job = _with_tracker(study, source, tracker, study.tracked(source))
    tuned = (
        [study.folder / "tuning" / source / tracker / "best.yaml"] if study.settings.tune else []
    )
    return job.plus(*_options(params=tuned), inputs=tuned)


def evaluate_tracks(study: Study, source: str, tracker: str) -> Job:
    tracks = study.folder / "tracks" / source / tracker
    return _on_sequences(study, study.roles.scored, tracks, truth=True).plus(inputs=[tracks])


def draw(study: Study) -> Job:
    assert study.outline.clip
    tracks = study.folder / "tracks" / study.outline.runs[0].folder
    return _on_sequences(study, [study.outline.clip], tracks).plus(inputs=[tracks])


def _with_tracker(
    study: Study, source: str, tracker: str, names: list[str], truth: bool = False
) -> Job:
    settings = study.settings
    name = next(name for name in settings.trackers if slug(name) == tracker)
    wants, cues = settings.wants(name), {}
    if wants.appearance and study.filmed(names):
        cues["embeddings"] = study.folder / "embeddings" / source
    if wants.motion and study.filmed(names):
        cues["motion"] = study.folder / "motion" / source / motion_cue(wants.motion)
    overrides = _assignments(settings.overrides(name))
    options = _options(tracker=name, preset=settings.preset, set=overrides, **cues)
    return _on_boxes(study, source, names, truth).plus(*options, inputs=cues.values())


def _on_boxes(study: Study, source: str, names: list[str], truth: bool = False) -> Job:
    """A job that reads the sequences' boxes from `source`."""
    job = _on_sequences(study, names, truth=truth or source == ORACLE, detections=source != ORACLE)
    if source == ORACLE:
        return job.plus("--oracle")
    detected = study.filmed(names) if source in study.settings.detectors else []
    folder = study.folder / "detections" / source
    files = [folder / f"{name}.txt" for name in detected]
    return job.plus(*_options(detections=folder if files else None), inputs=files)


def _on_sequences(study: Study, names: list[str], *operands: Path, **tables: bool) -> Job:
    path = study.sequences_path
    assert path
    arguments = [*map(_operand, (path, *operands)), *_options(only=names)]
    if study.settings.simulate:
        return Job([path], arguments)
    return Job(
        [],
        arguments,
        fingerprints.of_sequences([study.sequences[name] for name in names], **tables),
    )


def _model(study: Study, detector: str) -> Path:
    return study.folder / "models" / detector / "best.pth"


def _assignments(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}={value}" for key, value in sorted(values.items())]


def _options(**values: Any) -> list[str]:
    """A list repeats its option, and None leaves it out. `=` lets a value begin with a dash."""
    return [
        f"--{key.replace('_', '-')}={each}"
        for key, value in values.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    ]


def _operand(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)
