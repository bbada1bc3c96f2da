import csv
import re
from dataclasses import replace

import numpy as np
import pytest

from faunabench.common.files import write_json
from faunabench.data.images import write_jpeg
from faunabench.data.video import read_video
from faunabench.reporting.outline import Outline, Run

AWKWARD = "=1+<b>a|b_c&%"
ROW = {"HOTA": 61.25, "DetA": 70.0, "AssA": 53.6, "MOTA": -12.0, "IDF1": 66.0, "IDSW": 3}
OUTLINE = Outline(
    name="barn",
    detectors=[],
    runs=[Run("boxmot:ocsort", "det.txt")],
    scored=[AWKWARD, "007"],
    trained_on=[],
    tuned_on=[],
    frameless=[],
    simulated=[],
    simulated_images=False,
    clip=None,
)


def make_study(folder, outline=OUTLINE, tuned=(), without=()):
    """Made-up scores, as the jobs would leave them."""
    write_json(folder / "study.json", outline.as_json())
    records = {name: {"tuned_on": name in tuned, "without": without} for name in outline.scored}
    for run in outline.runs:
        scores = {"combined": ROW, "sequences": dict.fromkeys(outline.scored, ROW)}
        write_json(folder / f"scores/trackers/{run.folder}.json", scores)
        write_json(folder / f"tracks/{run.folder}/run.json", {"sequences": records})
    return folder


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_names_stay_text_in_every_format(cli, tmp_path):
    study = make_study(tmp_path)
    cli("tables", study, "-o", study / "tables")
    cli("figures", study, "-o", study / "figures")
    cli("report", study, "-o", study / "report.html")

    table = rows(study / "tables/sequences.csv")
    assert [row["sequence"] for row in table] == ["'" + AWKWARD, "007"]
    assert [float(table[0][name]) for name in ROW] == list(ROW.values())
    markdown = (study / "tables/sequences.md").read_text()
    assert r"=1+\<b\>a\|b\_c\&%" in markdown and " 007 " in markdown
    assert r"b\_c\&\%" in (study / "tables/sequences.tex").read_text()
    page = (study / "report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page
    assert {link[:5] for link in re.findall('(?:src|href)="([^"]*)', page)} == {"data:"}


@pytest.mark.parametrize(
    ("changes", "records", "column", "mark"),
    [
        ({}, {}, "data", "real"),
        ({"simulated": [AWKWARD, "007"]}, {}, "data", "simulated"),
        ({"simulated": ["007"]}, {}, "data", "simulated (1 of 2 sequences)"),
        ({"tuned_on": ["other"]}, {}, "notes", "tuned on other sequences"),
        ({}, {"tuned": ["007"]}, "notes", "tuned on the scored data (1 of 2 sequences)"),
        ({}, {"without": ["appearance"]}, "notes", "without appearance"),
    ],
)
def test_each_score_says_where_it_came_from(cli, tmp_path, changes, records, column, mark):
    cli("tables", make_study(tmp_path, replace(OUTLINE, **changes), **records), "-o", tmp_path)
    assert rows(tmp_path / "trackers.csv")[0][column] == mark


@pytest.mark.parametrize("first", [0, 1])
def test_a_track_is_drawn_on_its_own_frame(cli, tmp_path, first):
    for number in range(3):
        write_jpeg(tmp_path / f"pen/img1/{number}.jpg", np.zeros((120, 240, 3), np.uint8))
    (tmp_path / "pen/det").mkdir()
    (tmp_path / "pen/det/det.txt").write_text(f"{first},-1,50,20,100,60,1\n")
    (tmp_path / "pen.txt").write_text(f"{first + 1},4,50,20,100,60,1\n")
    cli("draw", tmp_path / "pen", tmp_path, "--size", 480, "-o", tmp_path / "clip.mp4")
    bottom_edge = [frame[160, 100:300].mean() > 100 for frame in read_video(tmp_path / "clip.mp4")]
    assert bottom_edge == [False, True, False]
