import pytest

from faunabench.data.simulate import simulate

pytestmark = pytest.mark.long
BRIEFLY = {"epochs": 1, "size": 64}


def test_a_fold_learns_without_ever_reading_its_video(copy, tmp_path):
    simulate(videos := tmp_path / "videos", 3, 8, 3, 0)
    copy.configure(
        sequences=videos,
        detectors=["yolov8-tiny"],
        trackers=["cbiou", "motrv2-tiny"],
        parameters={
            "yolov8-tiny": BRIEFLY | {"epochs": 3, "size": 96, "validations": 1},
            "motrv2-tiny": BRIEFLY | {"epoch_clips": 2},
        },
        folds="video",
        tune=True,
        trials=2,
        device="cpu",
    )
    for part in ("video.mp4", "gt/gt.txt"):
        (videos / "simulated-2" / part).write_text("spoilt: any job that reads this fails")
    fold = "results/barn/folds/simulated-2"
    learnt = [f"{fold}/models/motrv2-tiny/best.pth", f"{fold}/tuning/yolov8-tiny/cbiou/best.yaml"]
    copy.snakemake(*learnt, "--cores=2", "--max-threads=1")
    assert all((copy.folder / file).exists() for file in learnt)
    other = "results/barn/folds/simulated-1/dataset"
    assert "simulated-2/gt/gt.txt" in copy.snakemake(other, "--cores=1", fails=True)
