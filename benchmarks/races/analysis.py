"""Scores, their uncertainty, and what a dataset holds."""

import json

lazy import hotcoco
lazy import numpy as np
lazy import pandas as pd
lazy import supervision
lazy import trackeval
lazy from scipy import stats
lazy from trackers.eval import evaluate_mot_sequences

from races.race import Race, around, call, command, script
lazy import faunabench
lazy from races import inputs


def evaluate(folder):
    files = folder / "truth/pen0.txt", folder / "tracks/pen0.txt"
    return lambda: faunabench.evaluate(*files)["HOTA"]


def trackevals_runner(folder):
    """Without its plots and files, which `evaluate` does not make either."""
    places = {
        "GT_FOLDER": str(folder / "videos"),
        "TRACKERS_FOLDER": str(folder),
        "TRACKERS_TO_EVAL": ["tracks"],
        "TRACKER_SUB_FOLDER": "",
        "SKIP_SPLIT_FOL": True,
        "SEQ_INFO": dict.fromkeys(each.name for each in (folder / "videos").iterdir()),
        "DO_PREPROC": False,
    }
    off = "PRINT_RESULTS", "TIME_PROGRESS", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES"

    def work():
        dataset = trackeval.datasets.MotChallenge2DBox(dict(places))
        metrics = [getattr(trackeval.metrics, name)() for name in ("HOTA", "CLEAR", "Identity")]
        results, _ = trackeval.Evaluator(dict.fromkeys(off, False)).evaluate([dataset], metrics)
        pooled = results[dataset.get_name()]["tracks"]["COMBINED_SEQ"]["pedestrian"]
        return float(100 * pooled["HOTA"]["HOTA"].mean())

    return work


def evaluate_with_trackers(folder, tracks=None):
    folders, metrics = (
        (folder / "truth", tracks or folder / "tracks"),
        ["HOTA", "CLEAR", "Identity"],
    )
    return lambda: (
        100 * float(evaluate_mot_sequences(*folders, metrics=metrics).aggregate.HOTA.HOTA)
    )


def average_precision_with_hotcoco(folder):
    def work():
        truth = hotcoco.COCO(str(folder / "coco/val.json"))
        scoring = hotcoco.COCOeval(truth, truth.load_res(str(folder / "a.json")), "bbox")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()

    return work


def bootstrap_with_trackeval(folder):
    """HOTA's intervals alone, without the other metrics or the paired tests."""
    metric = trackeval.metrics.HOTA()

    def interval(file):
        counts = json.loads(file.read_text())["counts"]["sequences"].values()
        blank = dict.fromkeys(metric.fields, np.zeros(19))
        videos = [blank | {key: np.array(value) for key, value in each.items()} for each in counts]

        def hota(picks):
            return metric.combine_sequences(dict(enumerate(videos[n] for n in picks)))[
                "HOTA"
            ].mean()

        picks = (np.arange(len(videos)),)
        return stats.bootstrap(picks, hota, n_resamples=2000, method="percentile")

    return lambda: list(map(interval, folder.glob("run*.json")))


def overlaps_with_supervision(folder):
    """Each box's largest IoU with another, which is one of the histograms of `describe`."""

    def work():
        for file in (folder / "truth").iterdir():
            for _, rows in pd.read_csv(file, header=None).groupby(0):
                corners = supervision.xywh_to_xyxy(rows[[2, 3, 4, 5]].to_numpy(float))
                (supervision.box_iou_batch(corners, corners) - np.eye(len(rows))).max(axis=1)

    return work


def races():
    video, images = (
        ("{:,} frames", around(1200), inputs.herd),
        ("{:,} images", around(300), inputs.stills),
    )
    scorers = {"TrackEval": trackevals_runner, "trackers": evaluate_with_trackers}
    peers = {name: call(each) for name, each in scorers.items()}
    yield Race("Score tracks", "Python", *video, call(evaluate), peers, same_answer=True)
    ours, peers = (
        command("evaluate {input}/videos {input}/tracks"),
        {n: script(e) for n, e in scorers.items()},
    )
    yield Race("Score tracks", "command", *video, ours, peers)
    ours, peer = (
        command("evaluate {input}/coco {input}/a.json"),
        script(average_precision_with_hotcoco),
    )
    yield Race(
        "Score detections", "command", *images, ours, {"hotcoco, which it calls": peer}, None
    )

    runs = " ".join(f"{n}={{input}}/run{n}.json" for n in range(inputs.RUNS))
    ours, peer = (
        command(f"compare {{input}}/videos {runs} -o out"),
        script(bootstrap_with_trackeval),
    )
    sizes = f"{inputs.RUNS} trackers, {{:,}} videos", around(20), inputs.scores
    yield Race("Bootstrap, tracks", "command", *sizes, ours, {"SciPy and TrackEval": peer})
    detectors = "{input}/coco a={input}/a.json b={input}/b.json -o out"
    floor = {"one AP by hotcoco": script(average_precision_with_hotcoco)}
    yield Race(
        "Bootstrap, 2 detectors", "command", *images, command(f"compare {detectors}"), floor, None
    )
    yield Race("Failure gallery", "command", *images, command(f"failures {detectors}"), floor, None)
    yield Race(
        "Statistics, images",
        "command",
        *images,
        command("describe {input}/coco -o out"),
        floor,
        None,
    )

    long, floor = (
        ("{:,} frames", around(6000), inputs.herd),
        {"supervision's IoUs": script(overlaps_with_supervision)},
    )
    yield Race(
        "Statistics, videos",
        "command",
        *long,
        command("describe {input}/videos -o out"),
        floor,
        None,
    )
    for feature, name in (("Jumps and occlusions", "events"), ("Lapses of identity", "lapses")):
        ours = command(f"{name} {{input}}/videos a={{input}}/tracks -o out")
        yield Race(feature, "command", *long, ours, floor, None)
