from pathlib import Path

import pytest
import yaml

from faunabench.common.errors import InputError
from faunabench.data.prepared import read_prepared
from faunabench.data.simulate import simulate
from faunabench.study import jobs
from faunabench.study.outline import outline_of
from faunabench.study.project import Project

ROOT = Path(__file__).parents[2]
NAMES = [f"simulated-{number}" for number in range(1, 6)]


def plan(name="barn", **study):
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    if study:
        study = {key: str(each) if isinstance(each, Path) else each for key, each in study.items()}
        config["studies"]["barn"] = study
    return Project(config, [], ROOT / "workflow/schemas/config.schema.yaml").study(name)


@pytest.fixture
def videos(tmp_path):
    simulate(tmp_path / "videos", 5, 4, 2, 0)
    rows = [f"{name},{pen}" for name, pen in zip(NAMES, ["a/1", "a/1", "b", "c", "c"], strict=True)]
    (tmp_path / "videos/metadata.csv").write_text("\n".join(["name,pen", *rows]))
    return tmp_path / "videos"


def test_pigbenchs_setups():
    study = plan("pigbench")
    assert list(map(len, study.lessons)) == [35, 20]
    joined = study.folds["setups/val"].lessons
    assert list(map(len, joined)) == [53, 2]
    folds = study.trainers(study.run("none", "motip+pigbench+LOO"))
    assert [fold.roles.scored for fold in folds] == [[name] for name in study.roles.scored]
    for fold in folds:
        training, validation = fold.lessons
        assert len(training) == 53 + 24 and fold.roles.scored[0] not in training
        assert validation == joined[1]
        assert fold.detector_home is fold.first_stage_home is study
    unseen = [run.name for run in study.unseen.runs if run.tracker == "motip"]
    assert unseen == ["motip (+val)", "motip (+val, remedy)"]


def test_a_mistyped_target_gets_the_nearest_name(videos):
    study = plan(sequences=videos, trackers=["cbiou"], oracle=True)
    with pytest.raises(InputError, match="did you mean 'oracle/cbiou'"):
        jobs.tracking.track(study, "oracle", "cbio")


@pytest.mark.parametrize("by, count", [("video", 5), ("pen", 3)])
def test_no_job_of_a_fold_learns_from_what_it_holds_out(videos, by, count):
    trackers = ["bytetrack", "motrv2-tiny", "motip-tiny"]
    study = plan(
        sequences=videos, detectors=["yolov8-tiny"], trackers=trackers, tune=True, folds=by
    )
    folds = study.trainers(study.runs[0])
    assert len(folds) == count
    assert sorted(name for fold in folds for name in fold.roles.scored) == NAMES
    for fold in folds:
        assert fold.detector_home is fold.first_stage_home is fold
        models = [*trackers[1:], "motip-tiny-detector"]
        learning = [jobs.endtoend.train(fold, model) for model in models]
        learning.append(jobs.tracking.tune(fold, "yolov8-tiny", "bytetrack"))
        for job in learning:
            named = {argument.partition("=")[2] for argument in job.arguments}
            assert named & {*NAMES} and not named & {*fold.roles.scored}
            assert all(file.is_relative_to(fold.folder) for file in job.inputs)


def test_stills_of_a_held_out_video_are_left_out(videos, cli, tmp_path):
    cli("split", videos, "-o", tmp_path / "cut")
    stills = tmp_path / "stills"
    for part in ("images", "labels"):
        (stills / part).mkdir(parents=True)
    for stem in ("simulated-1_007", "simulated-10_007", "named", "other"):
        picture = next(tmp_path.glob("cut/frames/*/*.jpg")).read_bytes()
        (stills / f"images/{stem}.jpg").write_bytes(picture)
        (stills / f"labels/{stem}.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    (stills / "metadata.csv").write_text("name,video\nnamed,simulated-2\n")
    given = {"sequences": videos, "images": stills, "detectors": ["yolov8-tiny"]}
    study = plan(**given, trackers=["bytetrack"], folds="video")
    folds = study.trainers(study.runs[0])
    assert [fold.detector_home is fold for fold in folds] == [True, True, False, False, False]
    for fold, stem in zip(folds, ("simulated-1_007", "named"), strict=False):
        cli("split", *jobs.data.split(fold).arguments, "-o", tmp_path / stem)
        kept = {image.path.stem for image in read_prepared(tmp_path / stem)}
        assert len(kept) == 3 and stem not in kept
    assert outline_of(plan(**given, trackers=["bytetrack"])).trained_on == NAMES[:2]


def test_without_folds_a_tracker_is_scored_on_videos_that_it_has_not_seen(videos):
    study = plan(sequences=videos, trackers=["motip-tiny"])
    training, validation = study.lessons
    assert sorted([*training, *validation, *study.roles.scored]) == NAMES and validation


def test_a_threshold_does_not_retrain(videos):
    studies = [
        plan(sequences=videos, trackers=["motip-tiny"], parameters={"motip-tiny": values})
        for values in ({"epochs": 3}, {"epochs": 3, "id_score": 0.4})
    ]
    first, second = (jobs.endtoend.train(study, "motip-tiny") for study in studies)
    assert first == second and "--set=epochs=3" in first.arguments
    assert "--set=id_score=0.4" in jobs.tracking.track(studies[1], "none", "motip-tiny").arguments


@pytest.mark.parametrize(
    "study, message",
    [
        ({"trackers": ["motip"], "setups": ["LOO"], "folds": "pen"}, "cannot go with folds"),
        ({"trackers": ["motip"], "parameters": {"motip": {"epoch": 1}}}, "unknown motip parameter"),
        ({"trackers": ["motip"], "geometry": {"nodes": 3}}, "3 ranks cannot share"),
        ({"trackers": ["motrv2"]}, "has no det/det.txt"),
    ],
)
def test_mistakes_are_named(videos, study, message):
    with pytest.raises(SystemExit, match=message):
        plan(sequences=videos, **study)


def test_folds_by_pen_need_every_pen(videos):
    (videos / "metadata.csv").write_text("name,pen\nsimulated-1,a\n")
    with pytest.raises(SystemExit, match="gives simulated-2 no pen"):
        plan(sequences=videos, trackers=["bytetrack"], oracle=True, folds="pen")
