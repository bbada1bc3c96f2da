"""For each kind of change, exactly which jobs run again."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

import faunabench

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("trained")]

TABLES = {"tables/trackers.csv", "report.html"}
SHOWN = TABLES | {"figures"}
COMPARED = SHOWN | {"comparisons/trackers/yolov8-tiny"}


def scored(*trackers):
    return COMPARED | {f"scores/trackers/yolov8-tiny/{name}.json" for name in trackers}


def tracked(*trackers):
    clip = {"clip.mp4"} if "bytetrack" in trackers else set()
    return scored(*trackers) | {f"tracks/yolov8-tiny/{name}" for name in trackers} | clip


BOTH = "bytetrack", "cbiou"
ON_IMAGES = {
    "image_detections/yolov8-tiny/detections.json",
    "scores/detectors/yolov8-tiny.json",
    "comparisons/detectors",
    "failures",
}
DETECTED = tracked(*BOTH) | ON_IMAGES | {"detections/yolov8-tiny/simulated-3.txt"}
TRAINED = DETECTED | {"models/yolov8-tiny/best.pth"}
DESCRIBED = {"dataset", "statistics/images", "statistics/sequences"}

ROW = "\n16,99,1,1,9,9,1,-1,-1,-1\n"
# The change, the file, the text that is replaced ("" adds to the end), the new text, and the jobs.
CHANGES = [
    ("labels saved again", "videos/simulated-1/gt/gt.txt", "", "", set()),
    (
        "a test video's labels",
        "videos/simulated-3/gt/gt.txt",
        "",
        ROW,
        DESCRIBED | ON_IMAGES | scored(*BOTH),
    ),
    (
        "a training video's labels",
        "videos/simulated-1/gt/gt.txt",
        "",
        ROW,
        DESCRIBED | TRAINED | {"training_images"},
    ),
    (
        "a tracker's parameter",
        "my.yaml",
        "parameters:",
        "parameters:\n      cbiou: {max_age: 9}",
        tracked("cbiou"),
    ),
    ("a detector's parameter", "my.yaml", "epochs: 12", "epochs: 13", TRAINED | {"study.json"}),
    ("the geometry", "my.yaml", "cpus_per_rank: 1", "cpus_per_rank: 4", set()),
    (
        "a comment",
        "detection/training/trainer.py",
        "class Trainer:",
        'class Trainer:\n    """New."""  # new',
        set(),
    ),
    ("a plot", "reporting/figures.py", "alpha=0.3", "alpha=0.4", {"figures", "report.html"}),
    ("the report's page", "reporting/report.html.jinja", "<h1>", "<h1> ", {"report.html"}),
    ("one tracker's code", "tracking/methods/cbiou.py", "", "\nprint()\n", tracked("cbiou")),
    ("the trackers' core", "tracking/core/matching.py", "", "\nprint()\n", tracked(*BOTH)),
    (
        "the scores' code",
        "evaluation/tracks.py",
        "100 * float(np.mean(each",
        "10 * float(np.mean(each",
        scored(*BOTH),
    ),
    ("the training's code", "detection/training/muon.py", "scale = 0.2", "scale = 0.3", TRAINED),
    ("another model's code", "endtoend/motip/network.py", "0.5 * ages", "0.6 * ages", set()),
    ("another model's recipe", "detection/codino/recipes.py", '"rois": 512', '"rois": 9', set()),
]


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the code that `snakemake` then imports."""
    source, ignore = Path(faunabench.__file__).parent, shutil.ignore_patterns("__pycache__")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "code"))
    return shutil.copytree(source, tmp_path / "code/faunabench", ignore=ignore)


@contextmanager
def edited(file, old, new):
    before = file.read_text()
    assert old in before
    file.write_text(before.replace(old, new, 1) if old else before + new)
    try:
        yield
    finally:
        file.write_text(before)


@pytest.mark.parametrize(
    "name, old, new, jobs", [each[1:] for each in CHANGES], ids=[c[0] for c in CHANGES]
)
def test_a_change_reruns_what_depends_on_it_and_nothing_else(
    trained, package, name, old, new, jobs
):
    [file] = [
        p
        for home in (package, trained.folder, trained.folder.parent)
        if (p := home / name).exists()
    ]
    with edited(file, old, new):
        assert trained.planned_outputs() == jobs


def test_a_costly_model_is_not_discarded_unasked(trained, copy, tmp_path):
    copy.folder = shutil.copytree(trained.folder, tmp_path / "copy", symlinks=True)
    model = copy.folder / "results/barn/models/yolov8-tiny/best.pth"
    weights = model.read_bytes()
    copy.configure(**trained.study | {"parameters": {"yolov8-tiny": {"epochs": 1, "size": 64}}})
    output = copy.snakemake("--cores=1", "--config", "discard_hours=0", fails=True)
    assert "results/barn/models/yolov8-tiny, 0.0 hours: settings" in output
    assert "--config discard_hours=1" in output and model.read_bytes() == weights
    copy.snakemake("--cores=1", "--touch", "--config", "discard_hours=0")
    assert copy.planned_outputs() == set() and model.read_bytes() == weights
