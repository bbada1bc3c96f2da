"""The PigBench studies: their full DAGs, and a simulated miniature through the same rules."""

import re
import shutil

import pytest
from miniature import serve_miniature

TINY = ["yolov8-tiny", "yolox-tiny"]
BRIEFLY = {"size": 96, "epochs": 1, "batch": 16}
GLANCE = {"size": 64, "epochs": 1, "epoch_clips": 4}
EAGER = {"birth_score": 0.01, "min_area": 0}  # so that barely trained models write tracks
END_TO_END = {
    "motrv2-tiny": GLANCE | EAGER | {"track_score": 0.01, "max_misses": 1},
    "motip-tiny": GLANCE | EAGER | {"min_score": 0.01},
    "motip-tiny-detector": GLANCE,
}
MINIATURE = {
    "device": "cpu",
    "detectors": TINY,
    "parameters": {TINY[0]: {"size": 192, "epochs": 6}, TINY[1]: BRIEFLY} | END_TO_END,
    "timing": {"images": 2, "passes": 1},
    "trackers": ["bytetrack", "botsort"],
    "track_with": TINY[:1],
    "embedder": "resnet18.a1_in1k",
    "unseen": {"track_with": TINY[:1]},
    "trials": 3,
    "remedies": False,
}
SETUPS = ("train", "+val", "LOO")
LOCALLY = ("--cores", "2", "--max-threads", "1")  # these jobs mostly import, on one core
FIGURES = {1: 2, 2: 2, 3: 1, 4: 1, 6: 1, 8: 1, 10: 1}  # pictures in each


def test_the_whole_dag_is_known_offline(copy):
    full, quick = (copy.planned(study) for study in ("pigbench", "pigbench_quick"))
    assert (full["train"], full["budget_train"]) == (9, 14 * 5)
    assert (full["train_tracker"], full["pretrain"]) == (2 * (1 + 1 + 25) * 2, 1)
    assert full["tune"] == 2 * (6 + 1) + 1  # with and without the faults, one overfit; longterm
    assert full["detect_sequence"] == 20 + 25 + 2  # validation, test, and the unseen pen twice
    assert full["track"] == quick["track"] == 2 * (7 + 6 + 2 * 6) + 4  # Tables 6, 8, 7; longterm
    assert quick["fetch_published_weights"] == 9 + 2
    assert not {"train", "train_tracker", "pretrain"} & quick.keys()


def test_plan_prints_jobs_hours_and_disk(copy, cli, monkeypatch):
    monkeypatch.chdir(copy.folder)
    output = cli("plan", "pigbench")
    assert re.search(r"^budget_train +70$", output, re.MULTILINE)
    assert re.search(r"train codino +74\.0 ", output)  # the paper's 18.5 hours on four GPUs
    assert re.search(r"downloads.* 43\.6$", output, re.MULTILINE)  # twice 1.2 + 20.1 + 0.5 GB
    assert not (copy.folder / "results").exists()


@pytest.mark.long
def test_the_miniature_yields_every_table_and_figure(copy, cli, tmp_path):
    budget = {"detector": TINY[0], "parameters": BRIEFLY, "runs": 1}
    budget |= {"random": [4], "challenging": [4], "pool_size": 10, "folds": 2}
    study = MINIATURE | {"image_budget": budget, "repeats": 1}
    study["trackers"] = [*study["trackers"], "motrv2-tiny", "motip-tiny"]
    with serve_miniature(tmp_path / "host") as server:
        server.faults["PigDetect.zip"] = [503, "cut"]
        copy.override(downloads={"catalogue": str(server.catalogue)}, studies={"pigbench": study})
        copy.snakemake("results/pigbench/artifact.zip", *LOCALLY)
    assert "recompute" in cli("verify", copy.folder / "results/pigbench/artifact.zip")
    assert "Nothing to be done" in copy.snakemake("pigbench", *LOCALLY)

    copy.results = copy.folder / "results/pigbench"
    page = (copy.results / "report.html").read_text()
    for number in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10):
        assert f"Table {number}. Simulated data." in page
        assert (copy.results / f"tables/table{number}.tex").exists()
    assert {number: page.count(f"Figure {number}. ") for number in FIGURES} == FIGURES

    whole = copy.table("table1")[0]
    assert (whole["images"], whole["images_published"]) == ("48", "2931")
    assert float(whole["images_difference"]) == 48 - 2931
    oracle = [row for row in copy.table("table8") if row["tracker"] == "botsort"]
    assert [row["preset"] for row in oracle] == ["pigbench", "pigbench-corrected"]
    for row in oracle:
        assert float(row["HOTA_low"]) <= float(row["HOTA"]) <= float(row["HOTA_high"])
        assert float(row["HOTA_difference"]) == pytest.approx(float(row["HOTA"]) - 97.9)
    notes = {row["tracker"]: row["notes"] for row in copy.table("trackers")[:3]}
    assert notes["botsort"] == "tuned on other sequences"
    assert notes["botsort (overfit)"] == "tuned on the scored data"
    unmeasured = [row for row in copy.table("table6") if row["tracker"].startswith("motip (")]
    assert len(unmeasured) == 3 and {row["HOTA"] for row in unmeasured} == {""}
    names = [f"{model}-tiny ({setup})" for model in ("motrv2", "motip") for setup in SETUPS]
    assert [row["tracker"] for row in copy.table("table6") if "-tiny" in row["tracker"]] == names
    assert [row["tracker"] for row in copy.table("table7") if "-tiny" in row["tracker"]] == names[
        1::3
    ]
    assert [row["trainings"] for row in copy.table("tracker_training")] == list("1131113")
    groups = {(row["trait"], row["group"]) for row in copy.table("tracker_groups")}
    assert {trait for trait, _ in groups} == {"setting", "pen"}

    # One fold is run again alone, and the others are left as they are.
    def written():
        return {file: file.stat().st_mtime_ns for file in copy.results.rglob("best.pth")}

    before, fold = written(), copy.results / "folds/pigtrack0004"
    model = fold / "models/motip-tiny"
    shutil.rmtree(model)
    copy.snakemake((model / "best.pth").relative_to(copy.folder), *LOCALLY)
    changed = {file for file, time in written().items() if time != before[file]}
    assert changed == {model / "best.pth", model / "run-1/best.pth"}

    # The quick study takes weights as published, and the data that is there already.
    weights = {TINY[0]: copy.results / f"models/{TINY[0]}/best.pth"}
    quick = MINIATURE | {"detectors": TINY[:1], "parameters": {TINY[0]: {"size": 192}}}
    quick |= {"trackers": ["bytetrack"], "presets": ["pigbench"], "overfit": [], "oracle": False}
    with serve_miniature(tmp_path / "second", weights=weights) as server:
        downloads = {"catalogue": str(server.catalogue)}
        copy.override(downloads=downloads, studies={"pigbench_quick": quick})
        copy.snakemake("pigbench_quick", *LOCALLY)
    trained = copy.table("detectors")[0]
    copy.results = copy.folder / "results/pigbench_quick"
    assert copy.table("detectors")[0]["AP"] == trained["AP"]
    assert not (copy.results / "models").exists()
