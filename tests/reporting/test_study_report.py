import re
from dataclasses import replace

import pytest

from faunabench.common.files import write_json, write_text
from faunabench.reporting.outline import Outline, Run
from faunabench.reporting.spreadsheets import read_csv

AWKWARD = "=1+<b>a|b_c&%"
ROW = {"HOTA": 61.25, "DetA": 70.5, "AssA": 53.6, "MOTA": -12.5, "IDF1": 66.5, "IDSW": 3}
OUTLINE = Outline("barn", runs=[Run("boxmot:ocsort", "det.txt")], scored=[AWKWARD, "007"])


def make_study(folder, outline=OUTLINE, tuned=(), without=()):
    """Made-up scores, as the jobs would leave them."""
    write_json(folder / "study.json", outline.as_json())
    [run] = outline.runs
    records = {name: {"tuned_on": name in tuned, "without": without} for name in outline.scored}
    scores = {"combined": ROW, "sequences": dict.fromkeys(outline.scored, ROW)}
    write_json(folder / f"scores/trackers/{run.folder}.json", scores)
    write_json(folder / f"tracks/{run.folder}/run.json", {"sequences": records})
    for name, text in {
        "intervals": f"label,metric,value,low,high\n{run.method},HOTA,61.25,55,66",
        "pairs": "better,worse,metric,difference,low,high,p,p_holm",
        "groups": "label,trait,group,count",
    }.items():
        write_text(folder / f"comparisons/trackers/{run.detections}/{name}.csv", text + "\n")
    return folder


def test_names_stay_text_in_every_format(cli, tmp_path):
    study = make_study(tmp_path)
    cli("tables", study, "-o", study / "tables")
    cli("figures", study, "-o", study / "figures")
    cli("report", study, "-o", study / "report.html")

    assert f",'{AWKWARD}," in (study / "tables/sequences.csv").read_text()
    table = read_csv(study / "tables/sequences.csv")
    assert table["sequence"].tolist() == [AWKWARD, "007"]
    assert table.loc[0, list(ROW)].tolist() == list(ROW.values())
    markdown = (study / "tables/sequences.md").read_text()
    assert r"=1+\<b\>a\|b\_c\&%" in markdown and " 007 " in markdown
    assert r"b\_c\&\%" in (study / "tables/sequences.tex").read_text()
    page = (study / "report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and "55.0 to 66.0" in page
    assert {link[:5] for link in re.findall('(?:src|href)="([^"]*)', page)} == {"data:"}


def test_a_table_that_the_study_lost_is_removed(cli, tmp_path):
    for name in ("unseen.csv", "mine.csv"):
        write_text(tmp_path / "tables" / name, "old")
    cli("tables", make_study(tmp_path), "-o", tmp_path / "tables")
    assert (tmp_path / "tables/mine.csv").exists() and not (tmp_path / "tables/unseen.csv").exists()


DETECTED = {"runs": [Run("cbiou", "yolov8-s")]}


@pytest.mark.parametrize(
    ("changes", "records", "column", "mark"),
    [
        ({}, {}, "data", "real"),
        ({"simulated": [AWKWARD, "007"]}, {}, "data", "simulated"),
        ({"simulated": ["007"]}, {}, "data", "simulated (1 of 2 sequences)"),
        ({"tuned": True}, {}, "notes", "tuned on other sequences"),
        ({}, {"tuned": ["007"]}, "notes", "tuned on the scored data (1 of 2 sequences)"),
        ({}, {"without": ["appearance"]}, "notes", "without appearance"),
        (
            DETECTED | {"trained_on": OUTLINE.scored},
            {},
            "notes",
            "detector trained on the scored data",
        ),
        (DETECTED | {"frameless": OUTLINE.scored}, {}, "notes", "det.txt in place of the detector"),
    ],
)
def test_each_score_says_where_it_came_from(cli, tmp_path, changes, records, column, mark):
    cli("tables", make_study(tmp_path, replace(OUTLINE, **changes), **records), "-o", tmp_path)
    assert read_csv(tmp_path / "trackers.csv").loc[0, column] == mark
