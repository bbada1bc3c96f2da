"""`describe`, `compare` and `failures`, as a user runs them."""

import csv
import json
import shutil

import numpy as np
import pytest
from matplotlib.text import Text

from faunabench.data.boxes import Boxes
from faunabench.data.datasets import open_dataset
from faunabench.data.formats.coco import write_detections
from faunabench.data.images import write_jpeg
from faunabench.data.simulate import simulate
from faunabench.data.statistics import image_tables
from faunabench.evaluation.crowding import largest_overlaps, shifts

BOX = [20, 10, 40, 20]  # in each 80 x 40 image


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def lines(path):
    return path.read_text().splitlines()


@pytest.fixture
def figures(monkeypatch):
    """The texts of each figure by name. Nothing is rendered, which is most of the time."""
    texts = {}

    def record(figure, folder, name):
        texts[name] = [text.get_text() for text in figure.findobj(Text)]

    for command in ("describe", "failures"):
        monkeypatch.setattr(f"faunabench.cli.{command}.save_figure", record)
    return texts


@pytest.fixture
def stills(tmp_path):
    """Four images, of which b and d are grey. The second box of a has no area."""
    folder = tmp_path / "stills"
    for name in "abcd":
        colour = (90, 90, 90) if name in "bd" else (60, 90, 120)
        write_jpeg(folder / f"{name}.jpg", np.full((40, 80, 3), colour, np.uint8))
        (folder / f"{name}.txt").write_text("0 .5 .5 .5 .5\n" + "0 .5 .5 .5 0" * (name == "a"))
    (folder / "metadata.csv").write_text(
        "name,split,source,pen,night,challenging\n"
        "a,train,$farm^$,,TRUE,true\nb,test,yard,01,,\nc,test,yard,01,false,\nd,test,yard,2,true,\n"
    )
    return folder


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    simulate(folder, videos=2, frames=9, animals=3, seed=0)
    (folder / "metadata.csv").write_text(
        "name,split,pen,night\nsimulated-1,train,7,true\nsimulated-2,val,7,\n"
    )
    return folder


def detections(folder, name, **boxes):
    path = folder / f"{name}.json"
    write_detections(path, {f"{key}.jpg": np.array([[*box, 0.9]]) for key, box in boxes.items()})
    return f"{name}={path}"


def test_pigs23_gives_the_published_counts(cli, shared, tmp_path, figures):
    cli("describe", shared / "data/pigs23", "-o", tmp_path)
    published = rows(shared / "published/pigbench_table2_tracking_datasets.csv")
    expected = next(row for row in published if row["dataset"] == "Yu et al.")
    (ours,) = rows(tmp_path / "splits.csv")
    for column in ("videos", "frames", "ids", "boxes", "annotation"):
        assert ours[column] == expected[column]
    assert {ours[column] for column in ("minutes", "night", "night_estimated", "pens")} == {""}
    assert list(figures) == ["histograms", "trajectories"]


def test_every_row_of_pig_images_is_counted_or_dropped(shared):
    with open_dataset(folder := shared / "data/pig_images") as images:
        table = image_tables(images)["splits"].set_index("split")
    for split, expected in {"train": 8572, "val": 1827}.items():
        assert sum(len(lines(file)) for file in (folder / "labels" / split).iterdir()) == expected
        assert table.loc[split, "boxes"] + table.loc[split, "dropped"] == expected
    assert table["dropped"].tolist() == [1, 1, 0]


def test_images_are_described_with_blanks_for_the_unknown(cli, stills, tmp_path):
    cli("split", stills, "-o", tmp_path / "split")
    cli("describe", tmp_path / "split", "-o", out := tmp_path / "out")
    assert lines(out / "splits.csv") == [
        "split,images,challenging,challenging_unknown,night,night_estimated,boxes,dropped,pens",
        "all,4,1,3,,3,4,1,",
        "train,1,1,0,1,,1,1,",
        "test,3,,3,,2,3,0,2",
    ]
    assert lines(out / "sources.csv")[2] == "yard,80x40,80x40,3,,3,,2,3,0,2"
    for name in ("histograms", "examples", "pens"):
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (out / f"{name}.pdf").read_bytes().startswith(b"%PDF")


def test_the_contact_sheet_says_when_no_pens_are_known(cli, stills, tmp_path, figures):
    (stills / "metadata.csv").write_text("name,source\na,farm\nb,yard\n")
    cli("describe", stills, "-o", tmp_path / "out")
    expected = {"One image per source: no pens are known", "farm", "yard", "Source unknown"}
    assert expected <= set(figures["pens"])


def test_videos_are_described(cli, videos, tmp_path, figures):
    (tmp_path / "roles.json").write_text('{"simulated-2": "test"}')
    cli("describe", videos, "--splits", tmp_path / "roles.json", "-o", tmp_path)
    boxes = [len(lines(videos / f"simulated-{number}/gt/gt.txt")) for number in (1, 2)]
    assert lines(tmp_path / "videos.csv") == [
        "sequence,fps,frames,resolution,pen,setting,night_estimated,ids,boxes,split",
        f"simulated-1,15,9,384x224,7,Night,,3,{boxes[0]},train",
        f"simulated-2,15,9,384x224,7,,0,3,{boxes[1]},test",
    ]
    assert lines(tmp_path / "splits.csv")[1] == f"all,0.02,2,,1,18,6,{sum(boxes)},1,dense"
    assert list(figures) == ["histograms", "trajectories", "pens"]
    assert all(any("simulated data" in text for text in texts) for texts in figures.values())


def test_a_bare_video_is_described(cli, videos, tmp_path, figures):
    cli("describe", videos / "simulated-1/video.mp4", "-o", tmp_path)
    assert lines(tmp_path / "videos.csv")[1] == "video,15,9,384x224,,,0,,,"
    assert list(figures) == ["pens"]


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ('{"simulated-3": "test"}', "unknown sequence 'simulated-3'"),
        ('{"simulated-1": 1}', "cannot name a split"),
        ("[]", "is not a mapping"),
    ],
)
def test_bad_roles_are_refused(cli, videos, tmp_path, roles, cause):
    (file := tmp_path / "roles.json").write_text(roles)
    assert cause in cli("describe", videos, "--splits", file, "-o", tmp_path / "out", fails=True)
    assert not (tmp_path / "out").exists()


def test_a_flag_that_is_neither_true_nor_false_is_refused(cli, stills, tmp_path):
    (stills / "metadata.csv").write_text("name,night\nb,dusk\n")
    assert "row 'b': night is 'dusk'" in cli("describe", stills, "-o", tmp_path, fails=True)


def test_overlaps_and_shifts_follow_from_geometry():
    xywh = [[0, 0, 10, 10], [5, 0, 10, 10], [5, 0, 10, 5], [90, 0, 10, 10], [0, 0, 10, 10]]
    truth = Boxes.from_rows([1, 1, 2, 2, 4], xywh, ids=[1, 2, 2, 3, 2])
    assert largest_overlaps(truth) == pytest.approx([1 / 3, 1 / 3, 0, 0, 0])
    assert shifts(truth) == pytest.approx([0.5])


def test_detectors_are_compared_by_setting_and_pen(cli, stills, tmp_path):
    half = detections(tmp_path, "half", c=BOX)
    whole = detections(tmp_path, "whole", a=BOX, b=BOX, c=BOX, d=BOX)
    cli("compare", stills, half, whole, "-o", tmp_path)
    groups = [list(row.values())[:5] for row in rows(tmp_path / "groups.csv")]
    assert [(*row[1:4], float(row[4])) for row in groups if row[0] == "half"] == [
        ("setting", "Day", "1", 100),
        ("setting", "Night", "1", 0),
        ("pen", "01", "2", pytest.approx(100 * 51 / 101)),
        ("pen", "2", "1", 0),
    ]
    (pair,) = rows(tmp_path / "pairs.csv")
    assert (pair["better"], pair["worse"], float(pair["p"])) == ("whole", "half", 0.5)
    assert float(pair["difference"]) == pytest.approx(100 - 100 * 34 / 101)


def test_trackers_are_compared_from_saved_scores(cli, videos, tmp_path):
    for name in ("simulated-1", "simulated-2"):
        shutil.copy(videos / name / "gt/gt.txt", tmp_path / f"{name}.txt")
    (tmp_path / "simulated-2.txt").write_text("")
    both, one = tmp_path / "both.json", tmp_path / "one.json"
    printed = json.loads(cli("evaluate", videos, tmp_path, "--json", "-o", both))
    assert "counts" not in printed

    cli("compare", videos, f"run={both}", "-o", tmp_path)
    hota = rows(tmp_path / "intervals.csv")[0]
    assert [float(hota[key]) for key in ("low", "value", "high")] == [
        0,
        printed["combined"]["HOTA"],
        100,
    ]
    assert lines(tmp_path / "pairs.csv") == ["better,worse,metric,difference,low,high,p,p_holm"]
    night, pen = rows(tmp_path / "groups.csv")
    assert (night["group"], float(night["HOTA"]), pen["count"]) == ("Night", 100, "2")

    cli("evaluate", videos, tmp_path, "--only", "simulated-1", "-o", one)
    error = cli("compare", videos, f"a={both}", f"b={one}", "-o", tmp_path, fails=True)
    assert error.endswith("they differ in sequence simulated-2")


@pytest.mark.parametrize("command", ["compare", "failures"])
def test_detections_that_cannot_be_set_side_by_side_are_refused(cli, stills, tmp_path, command):
    test, train = detections(tmp_path, "x", b=BOX), detections(tmp_path, "y", a=BOX)
    out = tmp_path / "out"
    assert "no detections on the test" in cli(command, stills, test, train, "-o", out, fails=True)
    assert "given to 2 files" in cli(command, stills, test, test, "-o", out, fails=True)
    assert not out.exists()


def test_the_gallery_starts_with_the_hardest_image(cli, stills, tmp_path, figures):
    found = detections(tmp_path, "x", b=BOX, c=[0, 0, 5, 5], d=[20, 10, 40, 12])
    cli("failures", stills, found, "-o", tmp_path)
    assert [text for text in figures["gallery"] if "missed," in text or ".jpg" in text] == [
        *("1 missed, 1 false, 0 poor", "c.jpg"),
        *("0 missed, 0 false, 1 poor", "d.jpg"),
        *("0 missed, 0 false, 0 poor", "b.jpg"),
    ]


def test_a_gallery_is_drawn_of_a_detector_that_finds_nothing(cli, stills, tmp_path):
    cli("failures", stills, detections(tmp_path, "$blind^$"), "-o", tmp_path)
    assert (tmp_path / "gallery.pdf").read_bytes().startswith(b"%PDF")
