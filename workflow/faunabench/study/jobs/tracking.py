"""Jobs that cache cues, and that tune and run trackers."""

from pathlib import Path

from faunabench.reporting.outline import DEFAULT_PRESET, ORACLE, Run
from faunabench.study import fingerprints
from faunabench.study.jobs.job import Job, assignments, on_sequences, options
from faunabench.study.plan import Study
from faunabench.tracking.cues.names import motion_cue, motion_name


def embedder(study: Study) -> Job:
    name = study.settings.embedder
    return Job([], [name], fingerprints.of_files([Path(name)]) if Path(name).is_file() else "")


def embed(study: Study, source: str) -> Job:
    model = study.main.folder / "embedder.pt"
    job = _on_boxes(study, source, study.filmed(study.used(source)))
    return job.plus(*options(model=model, device=study.settings.device), inputs=[model])


def motion(study: Study, source: str, cue: str) -> Job:
    wanted = (study.settings.wants(run.tracker, run.preset).motion for run in study.runs)
    chosen = next(each for each in wanted if each and motion_cue(each) == cue)
    job = _on_boxes(study, source, study.filmed(study.used(source)))
    return job.plus(*options(method=motion_name(chosen), mask_above=chosen.mask_above))


def tune(study: Study, source: str, method: str) -> Job:
    settings, run = study.settings, study.run(source, method)
    names = study.roles.scored if run.overfit else study.roles.tuned_on
    state = study.folder / "state/tuning" / run.folder
    job = _with_tracker(study, run, names, truth=True)
    return job.plus(*options(trials=settings.trials, seed=settings.seed, state=state))


def track(study: Study, source: str, method: str) -> Job:
    run = study.run(source, method)
    tuning = study.tuning_of(run)
    best = [study.main.folder / "tuning" / tuning.folder / "best.yaml"] if tuning else []
    return _with_tracker(study, run, study.tracked(source)).plus(*options(params=best), inputs=best)


def _with_tracker(study: Study, run: Run, names: list[str], truth: bool = False) -> Job:
    settings, source = study.settings, run.detections
    wants, cues = settings.wants(run.tracker, run.preset), {}
    if wants.appearance and study.filmed(names):
        cues["embeddings"] = study.folder / "embeddings" / source
    if wants.motion and study.filmed(names):
        cues["motion"] = study.folder / "motion" / source / motion_cue(wants.motion)
    chosen = options(
        tracker=run.tracker,
        preset=None if run.preset == DEFAULT_PRESET else run.preset,
        set=assignments(settings.overrides(run.tracker)),
        **cues,
    )
    return _on_boxes(study, source, names, truth).plus(*chosen, inputs=cues.values())


def _on_boxes(study: Study, source: str, names: list[str], truth: bool = False) -> Job:
    """A job that reads the sequences' boxes from `source`."""
    oracle = source == ORACLE
    job = on_sequences(study, names, truth=truth or oracle, detections=not oracle)
    job = job.plus(*options(only=names))
    if oracle:
        return job.plus("--oracle")
    detected = study.filmed(names) if source in study.settings.detectors else []
    folder = study.folder / "detections" / source
    files = [folder / f"{name}.txt" for name in detected]
    return job.plus(*options(detections=folder if files else None), inputs=files)
