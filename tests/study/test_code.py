"""A job's fingerprint must cover all of the package that the job really runs."""

import sys
from pathlib import Path

import pytest
import yaml

from faunabench.data.simulate import simulate
from faunabench.study import code, jobs
from faunabench.study.project import Project

ROOT = Path(__file__).parents[2]
# What only picks a command or a method, or declares the options of another.
CHOOSING = (
    "cli.main",
    "cli.options",
    "cli.training_material",
    "tracking.boxmot_adapter",
    "common.optional",
)


def executed(call):
    """The top-level definitions of the package whose functions `call` runs."""
    seen = set()

    def note(function, offset):
        file, name = Path(function.co_filename), function.co_qualname.split(".")[0]
        if file.is_relative_to(code.PACKAGE) and name.isidentifier():
            seen.add((".".join(file.relative_to(code.PACKAGE).with_suffix("").parts), name))
        return sys.monitoring.DISABLE

    tool, event = sys.monitoring.PROFILER_ID, sys.monitoring.events.PY_START
    sys.monitoring.use_tool_id(tool, "test")
    try:
        sys.monitoring.register_callback(tool, event, note)
        sys.monitoring.set_events(tool, event)
        sys.monitoring.restart_events()
        call()
    finally:
        sys.monitoring.free_tool_id(tool)
    return seen


@pytest.mark.parametrize("tracker", ["botsort", "motrv2-tiny"])
def test_every_function_that_a_job_runs_is_in_its_fingerprint(tracker, cli, tmp_path):
    simulate(tmp_path / "videos", 3, 6, 3, 0)
    brief = {"epochs": 1, "size": 64}
    config = yaml.safe_load((ROOT / "config.yaml").read_text()) | {"results": str(tmp_path)}
    config["studies"]["barn"] = {
        "sequences": str(tmp_path / "videos"),
        "detectors": ["yolov8-tiny"],
        "trackers": [tracker],
        "parameters": {
            "yolov8-tiny": brief,
            "motrv2-tiny": brief | {"epoch_clips": 1},
            "botsort": {"with_reid": False, "cmc_method": "none"},
        },
    }
    study = Project(config, [], ROOT / "workflow/schemas/config.schema.yaml").study("barn")
    source = "yolov8-tiny"
    steps = [
        ("split", jobs.data.split_for_training(study), "training_images"),
        ("train", jobs.detection.train(study, source), f"models/{source}"),
        *(
            ("detect", jobs.detection.detect_sequence(study, source, name), f"detections/{source}")
            for name in study.sequences
        ),
        *[("train", jobs.endtoend.train(study, "motrv2-tiny"), f"models/{tracker}")]
        * bool(study.settings.taught),
        ("track", jobs.tracking.track(study, source, tracker), f"tracks/{source}/{tracker}"),
        ("evaluate", jobs.analysis.evaluate_tracks(study, source, tracker), "scores.json"),
    ]
    for command, job, output in steps:
        arguments = command, *job.arguments, "-o", study.folder / output
        cli(*arguments)  # the first run imports, which runs declarations of other methods
        ran = executed(lambda: cli(*arguments))  # noqa: B023
        covered = code.reached([f"cli.{command}", *job.code])
        assert len(ran) > 10
        assert {each for each in ran - covered if each[0] not in CHOOSING} == set(), command
