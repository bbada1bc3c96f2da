"""Whole studies through `snakemake --cores 2`."""

import json
import os

from faunabench.data.simulate import simulate

NOTHING = "Nothing to be done"


def test_a_config_error_comes_before_any_job(copy):
    copy.configure(sequences="nowhere", trackers=["bytetrack"])
    output = copy.snakemake("--cores", "2", fails=True)
    message = "my.yaml, line 5: studies.barn.sequences: nowhere: no such file or folder"
    assert output.splitlines()[-1].endswith(message)
    assert "Traceback" not in output and not copy.results.exists()


def test_init_overwrites_nothing(copy, cli):
    assert "Snakefile: exists already" in cli("init", copy.folder, fails=True)


def test_awkward_names_and_reruns(copy, cli):
    videos = copy.folder / "my videos"
    simulate(videos, videos=2, frames=20, animals=4, seed=0)
    name = "-pen 'a' $(touch oops) {x}"
    truth = (videos / "simulated-1").rename(videos / name) / "gt/gt.txt"
    trackers = ["bytetrack", "cbiou", "boxmot:ocsort"]
    study = {"sequences": "my videos", "trackers": trackers, "oracle": True}
    copy.configure(**study)
    copy.snakemake("--cores", "2")

    tracks = copy.results / "tracks/oracle/cbiou"
    assert (tracks / f"{name}.txt").exists() and not (copy.folder / "oops").exists()
    assert [row["tracker"] for row in copy.table("trackers")] == trackers
    by_hand = json.loads(cli("evaluate", videos, tracks, "--json"))["combined"]
    assert float(copy.table("trackers")[1]["HOTA"]) == by_hand["HOTA"]
    assert "-m faunabench track" in (copy.results / "logs/track/oracle/cbiou.log").read_text()
    assert NOTHING in copy.snakemake("--cores", "2")

    copy.configure(**study, parameters={"cbiou": {"max_age": 3}})
    assert copy.planned()["track"] == 1

    copy.configure(**study)
    truth.write_text(truth.read_text() + "21,1,10,oops,5,5,1,-1\n")
    os.utime(truth, (0, 0))  # as when an older copy is put back
    assert "gt.txt, line " in copy.snakemake("--cores", "2", fails=True)


def test_the_dag_fetches_on_the_login_node_and_caches_cues(copy):
    copy.configure(
        simulate={"videos": 6, "frames": 9, "animals": 3},
        detectors=["yolov8-s", "yolox-s"],
        trackers=["botsort", "deepocsort"],
        tune=True,
    )
    planned = copy.planned()
    assert planned["fetch_starting_point"] == planned["embed"] == planned["train"] == 2
    assert planned["tune"] == planned["track"] == 4
    assert planned["detect_sequence"] == 2 * (2 + 1)  # two scored videos, and one to tune on


def test_own_trackers_and_videos_without_truth(copy):
    simulate(videos := copy.folder / "videos", videos=2, frames=20, animals=4, seed=0)
    (ready := copy.folder / "other tool").mkdir()
    for sequence in videos.iterdir():
        (sequence / "det").mkdir()
        for file in (sequence / "det/det.txt", ready / f"{sequence.name}.txt"):
            file.write_text((sequence / "gt/gt.txt").read_text())
    (videos / "simulated-2/gt/gt.txt").unlink()
    own = copy.folder / "by_row.py"
    own.write_text("def track(boxes):\n    return boxes.assign(id=range(len(boxes)))\n")
    trackers = ["by_row.py", "tracks:other tool", "longterm"]
    copy.configure(
        sequences="videos", trackers=trackers, outline="0,0 384,0 384,224 0,224", scale=4, unit="cm"
    )
    copy.snakemake("--cores", "2")

    rows = {row["tracker"]: row for row in copy.table("trackers")}
    assert float(rows["other tool"]["HOTA"]) == 100 == float(rows["by_row"]["DetA"])
    assert float(rows["by_row"]["AssA"]) < 10
    assert {(row["video"], row["unit"]) for row in copy.table("animals")} == {("simulated-2", "cm")}
    assert "animals/simulated-2/paths.png" in (copy.results / "report.html").read_text()
    own.write_text(own.read_text() + "\n")
    assert {name for name in copy.planned_outputs() if name[:6] == "tracks"} == {
        "tracks/det.txt/by_row"
    }
