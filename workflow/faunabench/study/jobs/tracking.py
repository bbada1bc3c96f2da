"""Jobs that cache cues, and that tune and run trackers."""

from dataclasses import replace
from pathlib import Path

from faunabench.reporting.outline import DEFAULT_PRESET, ORACLE, Run
from faunabench.study import fingerprints
from faunabench.study.jobs.job import Job, assignments, on_sequences, operand, options
from faunabench.study.plan import Study
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cues.names import EMBEDDINGS, OWN, PATCHES, motion_cue, motion_name
from faunabench.tracking.masks.models import DEFAULT_MASKS


def embedder(study: Study) -> Job:
    name = study.settings.embedder
    return Job([], [name], fingerprints.of_files([Path(name)]) if Path(name).is_file() else "")


def segmenter(study: Study) -> Job:
    return Job([], [str(study.settings.overrides("mcbyte").get("masks", DEFAULT_MASKS))])


def embed(study: Study, source: str, kind: str) -> Job:
    name = PATCHES if kind == PATCHES else study.settings.embedder
    job = _on_boxes(study, source, study.filmed(study.used(source)))
    if name in (PATCHES, OWN):  # which have no weights to fetch
        return job.plus(*options(model=name))
    model = study.main.folder / "embedder.pt"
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
    job = _with_tracker(study, run, study.tracked(source)).plus(*options(params=best), inputs=best)
    if not (study.settings.corrections and find_tracker(run.tracker).offline):
        return job
    path = Path(study.settings.corrections).expanduser()
    answers = fingerprints.of_files(sorted(path.glob("*.csv")) if path.is_dir() else [path])
    return replace(job, fingerprint=job.fingerprint + answers).plus(*options(corrections=path))


def stitch(study: Study, source: str, method: str) -> Job:
    tracks = study.folder / "tracks" / study.run(source, method).plain.folder
    return Job([tracks], [operand(tracks)])


def _with_tracker(study: Study, run: Run, names: list[str], truth: bool = False) -> Job:
    settings, source = study.settings, run.detections
    wants, cues = settings.wants(run.tracker, run.preset), {}
    if wants.appearance and study.filmed(names):
        cues["embeddings"] = study.folder / (wants.embedder or EMBEDDINGS) / source
    if wants.motion and study.filmed(names):
        cues["motion"] = study.folder / "motion" / source / motion_cue(wants.motion)
    masks = {"masks": study.main.folder / "segmenter"} if wants.frames else {}
    chosen = options(
        tracker=run.tracker,
        preset=None if run.preset == DEFAULT_PRESET else run.preset,
        set=assignments(settings.overrides(run.tracker) | masks),
        animals=settings.animals if find_tracker(run.tracker).offline else None,
        device=settings.device if wants.frames else None,
        **cues,
    )
    job = _on_boxes(study, source, names, truth or settings.animals == "truth")
    return job.plus(*chosen, inputs=[*cues.values(), *masks.values()])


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
