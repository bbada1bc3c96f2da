import json

import pandas as pd

from faunabench.data.boxes import Boxes
from faunabench.data.datasets import open_dataset
from faunabench.data.formats.mot import write_mot
from faunabench.data.simulate import simulate
from faunabench.labelling.trouble import trouble


def two_animals(missed=(), unsure=()):
    rows = [
        (frame, [40 * animal, 5, 20, 10], animal, 0.5 if frame in unsure else 1.0)
        for frame in range(1, 81)
        for animal in (1, 2)
        if not (animal == 2 and frame in missed)
    ]
    return Boxes.from_rows(*zip(*rows, strict=True))


def test_each_kind_of_trouble_is_counted():
    boxes = two_animals(missed=[10], unsure=[30])
    table = trouble(boxes, boxes, None).query("trouble > 0").set_index("frame")
    assert table.drop(columns="trouble").T.to_dict("list") == {
        10: [1, 0, 1],
        11: [0, 0, 1],
        30: [0, 2, 0],
    }


def test_the_worst_frames_are_spread_and_read_back(cli, tmp_path):
    simulate(tmp_path, 1, 80, 2, 0)
    (tmp_path / "simulated-1/video.mp4").rename(video := tmp_path / "pen.mp4")
    write_mot(tmp_path / "found/pen.txt", two_animals(missed=[70], unsure=[30, 31, 32]))
    pick = "pick", video, "--detections", tmp_path / "found", "--frames=2", "-o"
    cli(*pick, labels := tmp_path / "labels")
    assert pd.read_csv(labels / "ranking.csv")["frame"].tolist() == [30, 70]

    content = json.loads((file := labels / "pen_frame000070.json").read_text())
    content["shapes"].append(
        {"label": "pig", "shape_type": "rectangle", "points": [[9, 8], [3, 4]]}
    )
    file.write_text(json.dumps(content))
    with open_dataset(labels) as images:
        assert images[1].xywh.tolist() == [[40, 5, 20, 10], [3, 4, 6, 4]]
    assert "holds labels" in cli(*pick, labels, fails=True)
    cli(*pick, tmp_path / "more", "--labelled", labels)
    assert pd.read_csv(tmp_path / "more/ranking.csv")["frame"][0] == 31


def test_tracks_come_back_from_cvat_as_the_videos_truth(cli, tmp_path):
    simulate(tmp_path / "made", 1, 80, 2, 0)
    (videos := tmp_path / "videos").mkdir()
    (tmp_path / "made/simulated-1/video.mp4").rename(videos / "pen.mp4")
    write_mot(tmp_path / "tracks/pen.txt", two_animals(missed=[10, 80]))
    cli("cvat", videos, tmp_path / "tracks", "-o", videos)
    assert (videos / "pen.xml").read_text().count('outside="1"') == 2
    assert (
        json.loads(cli("evaluate", videos, tmp_path / "tracks", "--json"))["combined"]["HOTA"]
        == 100
    )
    assert "may hold your corrections" in cli(
        "cvat", videos, tmp_path / "tracks", "-o", videos, fails=True
    )
