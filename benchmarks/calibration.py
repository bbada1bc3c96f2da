"""How often the intervals and the paired tests mislead. All data is simulated."""

from pathlib import Path

import numpy as np
from tabulate import tabulate

from faunabench.data.boxes import Boxes
from faunabench.data.images import LabelledImage
from faunabench.evaluation import uncertainty
from faunabench.evaluation.detections import average_precision
from faunabench.evaluation.pooling import DetectionResults, TrackResults
from faunabench.evaluation.tracks import score_sequences

SIZE = np.array([1280, 800])
TRIALS = 200
random = np.random.default_rng(0)


def herd(animals):
    return np.c_[random.uniform(0, SIZE - 200, (animals, 2)), random.uniform(60, 200, (animals, 2))]


def walk(frames, animals):
    steps = random.normal(0, [2, 2, 0.3, 0.3], (frames, animals, 4))
    frame, identity = np.indices((frames, animals)).reshape(2, -1)
    return Boxes.from_rows(frame + 1, herd(animals) + steps.cumsum(axis=0), identity)


def track(truth):
    """The truth with jitter, gaps and switches, to a degree that differs from call to call."""
    noise = random.lognormal(1.3, 0.5)
    switched = truth.frames > random.uniform(0, 3 * truth.n_frames, 50)[truth.ids]
    tracks = Boxes.from_rows(
        truth.frames, random.normal(truth.xywh, noise), truth.ids + 50 * switched
    )
    return tracks.select(random.random(len(truth)) > noise / 100)


def stills(count):
    boxes = [herd(random.integers(14, 30)) for _ in range(count)]
    return [LabelledImage(f"{n}.jpg", Path(), 1280, 800, xywh) for n, xywh in enumerate(boxes)]


def detect(images, scale=1.0):
    """100 boxes an image; the closer a box is to the truth, the higher it tends to score."""
    found = {}
    for image in images:
        error = random.normal(0, random.lognormal(1.3, 0.4), image.xywh.shape)
        clutter = herd(100 - len(error))
        merit = np.r_[3 - np.abs(error).mean(axis=1) / 3, np.full(len(clutter), -3)]
        scores = scale / (1 + np.exp(-random.normal(merit, 1)))
        found[image.name] = np.c_[np.r_[image.xywh + error, clutter].clip(1), scores]
    return found


def scored_on(run, names):
    """As if the run had been scored on these videos alone."""
    results = TrackResults(run, names)
    pooled = results.scores(np.ones((1, len(names))))
    results.values = {metric: values[0] for metric, values in pooled.items()}
    return results


def calibration():
    """Samples from a large population, for two methods that are equally good by construction."""
    uncertainty.RESAMPLES = uncertainty.FEWEST_SWAPS = 300  # enough for a level of 5%

    def rates(population, count, true_value, results_on):
        covered = rejected = 0
        for seed in range(TRIALS):
            chosen = [population[n] for n in random.choice(len(population), count, replace=False)]
            results = dict(zip("ab", results_on(chosen), strict=True))
            tables = uncertainty.compare(results, list(map(str, range(count))), [{}] * count, seed)
            covered += tables["intervals"]["low"][0] <= true_value <= tables["intervals"]["high"][0]
            rejected += tables["pairs"]["p"][0] <= 0.05
        return 100 * covered / TRIALS, 100 * rejected / TRIALS

    truths = {str(n): walk(random.integers(3, 20), random.integers(7, 27)) for n in range(500)}
    runs = [score_sequences({n: (each, track(each)) for n, each in truths.items()}) for _ in "ab"]
    for count in (3, 8, 25):
        yield (
            f"HOTA, {count} videos",
            *rates(
                list(truths),
                count,
                runs[0]["combined"]["HOTA"],
                lambda names: [scored_on(run, names) for run in runs],
            ),
        )

    images = stills(2000)
    found = [detect(images), detect(images, scale=0.3)]
    for count in (8, 50):
        yield (
            f"AP, {count} images",
            *rates(
                images,
                count,
                average_precision(images, found[0])["AP"],
                lambda chosen: [DetectionResults(chosen, each) for each in found],
            ),
        )


if __name__ == "__main__":
    print(tabulate(calibration(), ["", "intervals that hold the truth (%)", "p <= 0.05 (%)"]))
