"""PigBench's measure of speed: one image at a time, read and resized beforehand."""

import statistics
import time
from pathlib import Path
from typing import Any

import torch

from faunabench.data.images import read_image
from faunabench.detection.inference import MIN_SCORE, Detector


def time_single_images(detector: Detector, paths: list[Path], passes: int) -> dict[str, Any]:
    """The median time from pixels in memory to boxes in memory, which waits for a GPU."""
    min_score = MIN_SCORE if detector.min_score is None else detector.min_score
    seconds = []
    for path in [paths[0], *paths * passes]:
        image = detector.family.resize(read_image(path)).image[None]
        started = time.perf_counter()
        detector.predict(image, min_score)
        seconds.append(time.perf_counter() - started)
    median = statistics.median(seconds[1:])  # the first call warms up
    on_gpu = detector.device.type == "cuda"
    return {
        "detector": detector.family.recipe["name"],
        "parameters": detector.parameter_count,
        "size": detector.family.recipe["size"],
        "device": torch.cuda.get_device_name()
        if on_gpu
        else f"cpu, {torch.get_num_threads()} threads",
        "timings": len(seconds) - 1,
        "milliseconds": 1000 * median,
        "fps": 1 / median,
    }
