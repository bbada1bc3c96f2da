"""Jobs that cache cues, and that tune and run trackers."""

from dataclasses import replace
from pathlib import Path

from faunabench.reporting.outline import DEFAULT_PRESET, Run
from faunabench.study import fingerprints
from faunabench.study.jobs import endtoend
from faunabench.study.jobs.boxes import on_boxes, with_outline
from faunabench.study.jobs.job import Job, assignments, operand, options
from faunabench.study.plan import Study
from faunabench.tracking.catalog import find_tracker
from faunabench.tracking.cue_names import EMBEDDINGS, OWN, PATCHES, motion_cue, motion_name
from faunabench.tracking.external import external_path
from faunabench.tracking.masks.models import DEFAULT_MASKS
from faunabench.tracking.methods import METHODS


def embedder(study: Study) -> Job:
    name = study.settings.embedder
    return Job([], [name], fingerprints.of_files([Path(name)]) if Path(name).is_file() else "")


def segmenter(study: Study) -> Job:
    return Job([], [str(study.settings.overrides("mcbyte").get("masks", DEFAULT_MASKS))])


def embed(study: Study, source: str, kind: str) -> Job:
    name = PATCHES if kind == PATCHES else study.settings.embedder
    job = _on_filmed(study, source)
    if name in (PATCHES, OWN):  # which have no weights to fetch
        return job.plus(*options(model=name))
    model = study.root.folder / "embedder.pt"
    return job.plus(*options(model=model, device=study.settings.device), inputs=[model])


def motion(study: Study, source: str, cue: str) -> Job:
    wanted = (study.settings.wants(run.tracker, run.preset).motion for run in study.runs)
    chosen = next(each for each in wanted if each and motion_cue(each) == cue)
    job = _on_filmed(study, source)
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
    answers = sorted(path.glob("*.csv")) if path.is_dir() else [path]
    return job.reading(*answers).plus(*options(corrections=path))


def survey(study: Study, source: str, method: str) -> Job:
    """On every labelled video, those that it learnt from too."""
    return _with_tracker(study, study.run(source, method), study.filmed(list(study.splits)))


def pool(study: Study, source: str, method: str) -> Job:
    run = study.run(source, method)
    parts = [fold.folder / "tracks" / replace(run, setup="").folder for fold in study.trainers(run)]
    return Job(parts, [operand(part) for part in parts])


def stitch(study: Study, source: str, method: str) -> Job:
    tracks = study.folder / "tracks" / study.run(source, method).plain.folder
    return Job([tracks], [operand(tracks)])


def _with_tracker(study: Study, run: Run, names: list[str], truth: bool = False) -> Job:
    settings, source = study.settings, run.detections
    wants, cues = settings.wants(run.tracker, run.preset), {}
    overrides, home = settings.overrides(run.tracker), study.boxes_home(source).folder
    if wants.appearance and study.filmed(names):
        cues["embeddings"] = home / (wants.embedder or EMBEDDINGS) / source
    if wants.motion and study.filmed(names):
        cues["motion"] = home / "motion" / source / motion_cue(wants.motion)
    swapped = settings.swaps_colours(run.tracker)
    job = on_boxes(study, source, names, truth or settings.animals == "truth", swapped=swapped)
    if run.tracker in settings.learned:
        job, models = endtoend.with_weights(job, study, run)
    elif path := external_path(run.tracker):
        files = [path / f"{name}.txt" for name in names] if path.is_dir() else [path]
        job, models = job.reading(*filter(Path.exists, files)).running("tracking.external"), {}
    else:
        models = {"masks": study.root.folder / "segmenter"} if wants.frames else {}
        ours = f"tracking.methods.{run.tracker}"
        job = job.running(ours if run.tracker in METHODS else "tracking.boxmot_adapter")
        job = job.plus(inputs=models.values())
    job = with_outline(job, study, names)
    chosen = options(
        tracker=run.tracker,
        preset=None if run.preset == DEFAULT_PRESET else run.preset,
        set=assignments(overrides | models | ({"remedy": True} if run.remedy else {})),
        animals=settings.animals if find_tracker(run.tracker).offline else None,
        device=settings.device if wants.frames else None,
        **cues,
    )
    return job.plus(*chosen, inputs=cues.values())


def _on_filmed(study: Study, source: str) -> Job:
    names = study.filmed(study.used(source))
    return with_outline(on_boxes(study, source, names), study, names)
