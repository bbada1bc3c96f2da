from pathlib import Path

import pytest
import yaml

from faunabench.study.project import Project

SCHEMA = Path(__file__).parents[2] / "workflow/schemas/config.schema.yaml"
CONFIG = """\
run: [barn]
results: results
studies:
  barn:
    sequences: videos
    trackers: [bytetrack]
"""


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Plan the study `barn`, whose one sequence has detections and nothing else."""
    monkeypatch.chdir(tmp_path)
    Path("videos/pen/det").mkdir(parents=True)
    Path("videos/pen/det/det.txt").write_text("1,-1,0,0,10,10,1\n")

    def run(text):
        Path("my.yaml").write_text(text)
        return Project(yaml.safe_load(text), ["my.yaml"], SCHEMA).study("barn")

    return run


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("trackers:", "tracker:", 6, "unknown key 'tracker'; did you mean 'trackers'?"),
        ("[bytetrack]", "[bytetrak]", 6, "unknown tracker 'bytetrak'; did you mean 'bytetrack'?"),
        ("[bytetrack]", "bytetrack", 6, "must be a list, not 'bytetrack'"),
        ("[bytetrack]", "[strongsort]", 6, "strongsort needs frames"),
        ("videos", "nowhere", 5, "nowhere: no such file or folder"),
        ("[barn]", "[bran]", 1, "unknown study 'bran'"),
        ("  barn:", "  my barn:", 4, "a name is a letter"),
        ("results: results", "results: out/{x}", 2, "wildcards"),
    ],
)
def test_a_typo_is_one_line_with_its_place(plan, old, new, line, cause):
    with pytest.raises(SystemExit) as stop:
        plan(CONFIG.replace(old, new))
    assert str(stop.value).startswith(f"faunabench: my.yaml, line {line}: ")
    assert cause in str(stop.value) and "\n" not in str(stop.value)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("device: gpu", "'gpu' is not one of"),
        ("oracle: true", "no sequence has gt/gt.txt"),
        ("tune: true", "no sequence has gt/gt.txt"),
        ("trackers: [cbiou]", "'trackers' is given twice"),
        ("presets: [pigs]", "unknown bytetrack preset 'pigs'"),
        ("parameters: {bytetrack: {speed: 1}}", "unknown bytetrack parameter 'speed'"),
        ("parameters: {cbio: {}}", "unknown method 'cbio'"),
        ("overfit: [cbiou]", "unknown method 'cbiou'; choose from bytetrack"),
        ("detectors: [yolov9]", "unknown detector 'yolov9'"),
        ("images: videos", "the study lists no detectors"),
        ("geometry: {nodes: 4}\n    detectors: [yolov8-s]", "4 ranks cannot share a batch of 6"),
        ("images: videos\n    detectors: [yolov8-s]", "holds no YOLO, COCO"),
        ("images: .\n    detectors: [yolov8-s]", "holds the results folder"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(plan, setting, cause):
    with pytest.raises(SystemExit, match=f"my.yaml, line 7: .*{cause}"):
        plan(f"{CONFIG}    {setting}\n")


def test_another_studys_missing_data_is_no_obstacle(plan):
    study = plan(CONFIG + "  other: {sequences: nowhere, trackers: [cbiou]}\n")
    assert (study.sources, study.tracked("det.txt"), study.roles.scored) == (
        ["det.txt"],
        ["pen"],
        [],
    )


def test_corrections_may_not_lie_where_a_rerun_would_delete_them(plan):
    with pytest.raises(SystemExit, match="copy your answers out"):
        plan(f"{CONFIG}    corrections: results/barn/tracks/det.txt/longterm/doubts\n")
