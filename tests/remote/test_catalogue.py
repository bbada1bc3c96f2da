import subprocess
import sys
from pathlib import Path

import pytest

from faunabench.common.errors import InputError
from faunabench.data.remote.catalogue import Catalogue
from faunabench.detection.catalog import DETECTORS


@pytest.mark.parametrize(
    ("split", "table_2"),  # seconds, videos, at night, frames, ids, boxes, pens
    [
        ("train", (15.12 * 60, 35, 13, 9959, 698, 195745, 9)),
        ("val", (12.06 * 60, 20, 3, 7589, 383, 141289, 7)),
        ("test", (13.88 * 60, 25, 10, 8939, 493, 180927, 9)),
    ],
)
def test_the_sequences_add_up_to_the_papers_totals(split, table_2):
    videos = [each for each in Catalogue.load().entry("pigtrack").sequences if each.split == split]
    rows = [(v.frames / v.frame_rate, 1, v.night, v.frames, v.ids, v.boxes) for v in videos]
    totals = (*map(sum, zip(*rows, strict=True)), len({video.pen for video in videos}))
    assert totals == pytest.approx(table_2, abs=0.4)


def test_every_model_of_the_paper_has_weights():
    catalogue = Catalogue.load()
    weights = {name for name in catalogue.entries if catalogue.kind(name) == "weights"}
    assert len(weights) == 11 and weights - set(DETECTORS) == {"motrv2", "motip"}
    assert catalogue.image_counts("pigdetect") == {"train": 2431, "val": 250, "test": 250}
    assert catalogue.splits("yu2025") == {"2M30S": "test"}


def test_wrong_names():
    with pytest.raises(InputError, match="did you mean 'pigtrack'"):
        Catalogue.load().kind("pigtrak")
    with pytest.raises(InputError, match="pigdetect: holds images, not sequences"):
        Catalogue.load().planned_sequences("pigdetect", Path())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a catalogue"),
        ("version: 2\nentries: {}", "version: Input should be 1"),
        ("version: 1\nentries: {a: {kind: weights, megabytes: 1}}", "a.weights.file: Field req"),
        ("version: 1\nentries: {a: {kind: weights, megabytes: 1, file: ../b}}", "file: String"),
        ("version: 1\nentries: {a: {kind: sequences, sequences: b}}", "b: has no metadata.csv"),
    ],
)
def test_a_faulty_catalogue(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Catalogue.load(tmp_path / "mine.yaml")


def test_planning_imports_nothing_heavy():
    code = "import sys, faunabench.data.remote.catalogue; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"av", "cv2", "pandas", "requests", "torch"} & set(loaded)
