"""A study's plan, as the reports read it."""

from functools import cache

from faunabench.reporting.outline import LOO, TRAIN, Outline, Training
from faunabench.study.plan import Study


@cache
def outline_of(study: Study) -> Outline:
    settings, runs, roles = study.settings, study.runs, study.roles
    clips = study.filmed(study.tracked(runs[0].detections)) if runs else []
    detectors = settings.detectors if study.dataset else []
    learns_here = not (study.parent or settings.folds)
    trained_on = [*roles.trained_on, *study.stills_among(roles.scored)]
    return Outline(
        name=settings.name,
        paper=settings.paper,
        detectors=detectors,
        recipes={name: settings.recipe(name) for name in detectors if settings.trains},
        timed=bool(settings.timing and detectors),
        image_budget=bool(settings.image_budget and detectors),
        runs=runs,
        tuned_runs=[run for run in runs if learns_here and study.tuning_of(run) == run],
        tuned=settings.tune,
        labelled=list(study.splits),
        scored=roles.scored,
        trained_on=[] if settings.folds else list(dict.fromkeys(trained_on)),
        tuned_on=roles.tuned_on if learns_here else [],
        frameless=[name for name, each in study.sequences.items() if not each.has_frames],
        simulated=[name for name, each in study.sequences.items() if each.simulated],
        clip=next(iter(clips), None),
        events=settings.events,
        pedestrian_filter=settings.pedestrian_filter,
        unseen=bool(study.unseen),
        trainings=[] if study.parent else _trainings(study),
        taught=list(roles.taught) if settings.taught and not settings.folds else [],
        folds=settings.folds,
        observed=study.observed,
        lapses=bool(settings.learned and roles.scored and not study.parent),
    )


def _trainings(study: Study) -> list[Training]:
    """Setups that share a pre-trained detector list it once."""
    settings, found = study.settings, dict[tuple[str, str], Training]()
    for run in study.runs:
        for model in settings.stages(run.tracker) if run.tracker in settings.taught else ():
            homes, setup, repeats = study.trainers(run), run.setup, settings.repeats
            if model != run.tracker:
                homes, repeats = [home.first_stage_home for home in homes], 1
                setup = LOO if any(home is not study for home in homes) else setup and TRAIN
            folders = {
                str(home.folder.relative_to(study.folder) / "models" / model) for home in homes
            }
            found[model, setup] = Training(
                setup, settings.tracker_recipe(model), repeats, sorted(folders)
            )
    return list(found.values())
