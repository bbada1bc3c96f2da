"""Whole studies through `snakemake --profile slurm`, on a real two-node cluster."""

import re
import subprocess
import time

import pytest
import yaml

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("slurm")]

SLURM = ("--profile", "slurm")
BRIEF_TRAINING = {"epochs": 1, "size": 96}


def ask(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def history(copy, rule, fields):
    """sacct's rows for the working copy's jobs of one rule."""
    time.sleep(5)  # sacct lags
    rows = ask("sacct", "-nPX", "--starttime=now-1hour", f"--format=WorkDir,Comment,{fields}")
    return [
        row.split("|")[2:]
        for row in rows.splitlines()
        if row.startswith(f"{copy.folder}|rule_{rule}_")
    ]


def test_a_users_study_locally_and_through_slurm(copy, shared):
    copy.configure(
        images=shared / "data/pig_images",
        detectors=["yolov8-tiny"],
        sequences=shared / "data/pigs23",
        trackers=["bytetrack"],
        parameters={"yolov8-tiny": BRIEF_TRAINING},
    )
    tables = []
    for mode in (("--cores", "2"), SLURM):
        copy.snakemake(*mode)
        assert "Nothing to be done" in copy.snakemake(*mode)
        [detector], [tracker] = copy.table("detectors"), copy.table("trackers")
        assert (detector["split"], detector["images"]) == ("val", "60")
        assert tracker["detections"] == "det.txt" and float(tracker["HOTA"]) > 50
        tables.append(tracker)
        copy.results.rename(copy.folder / mode[0].strip("-"))
    assert tables[0] == tables[1]
    [[state, resources]] = history(copy, "train", "State,AllocTRES")
    assert state == "COMPLETED" and "gpu" not in resources


def test_two_nodes_of_two_ranks_resume_after_a_kill(copy, shared):
    copy.configure(
        images=shared / "data/pig_images",
        detectors=["yolov8-tiny"],
        parameters={"yolov8-tiny": BRIEF_TRAINING | {"epochs": 4}},
        geometry={"nodes": 2, "ranks_per_node": 2, "cpus_per_rank": 1},
    )
    log = copy.results / "logs/train/yolov8-tiny.log"
    process = copy.start(*SLURM, "results/barn/models/yolov8-tiny/best.pth")
    deadline = time.monotonic() + 900
    while not (log.exists() and "epoch 2/4" in log.read_text()):
        assert process.poll() is None and time.monotonic() < deadline, copy.finish(process)
        time.sleep(0.2)
    ask("scancel", *ask("squeue", "-h", "-o", "%i").split())
    copy.finish(process)

    second = log.read_text()
    assert re.search("resumed after epoch [23]", second) and "epoch 1/4" not in second
    assert re.search("epoch 4/4: .* on 60 images", second)
    assert "all 4 rank(s) hold the same weights" in second
    assert [nodes for [nodes] in history(copy, "train", "NNodes")] == ["2", "2"]


@pytest.mark.parametrize("ranks_per_node", [1, 2])
def test_cuda_asks_for_gpus_and_never_falls_back(copy, ranks_per_node):
    """The cluster's GPUs are fake."""
    copy.configure(
        simulate={"videos": 1, "frames": 2, "animals": 3},
        detectors=["yolov8-tiny"],
        device="cuda",
        geometry={"nodes": 2, "ranks_per_node": ranks_per_node},
    )
    copy.snakemake("--cores", "1", "results/barn/dataset")
    assert "no usable GPU" in copy.snakemake(*SLURM, "--retries", "0", fails=True)
    [[partition, resources]] = history(copy, "train", "Partition,AllocTRES")
    assert partition == "gpu" and f"gres/gpu={2 * ranks_per_node}" in resources


def test_tuning_in_an_array_scores_other_sequences(copy, shared):
    copy.configure(
        sequences=shared / "data/mot17", trackers=["cbiou"], tune=True, trials=8, trial_jobs=2
    )
    copy.snakemake(*SLURM)
    best = yaml.safe_load((copy.results / "tuning/det.txt/cbiou/best.yaml").read_text())
    [tuned_on], [scored] = best["tuning"]["tuned_on"], copy.table("sequences")
    assert tuned_on["name"] != scored["sequence"]
    assert scored["notes"] == "tuned on other sequences"
    assert re.search(r"^\d+_1$", ask("sacct", "-nPX", "--format=JobID"), re.MULTILINE)
