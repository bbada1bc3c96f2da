import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_help_imports_no_heavy_library():
    script = (
        "import importlib, sys; from faunabench.cli.main import COMMANDS;"
        "[importlib.import_module('faunabench.cli.' + name) for name in COMMANDS];"
        "import faunabench.study.jobs, faunabench.study.project; print(*sys.modules)"
    )
    assert not {"torch", "numba", "pandas"} & set(run(sys.executable, "-c", script).split())


@pytest.mark.long
def test_plain_pip_gives_opencv_without_libgl_and_the_workflow(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    bin_folder = tmp_path / "env/bin"
    pins = ROOT / "envs/requirements.txt"
    run(bin_folder / "pip", "install", "--no-compile", "--constraint", pins, ROOT)
    script = "import cv2; cv2.SIFT_create(); print(open('/proc/self/maps').read())"
    loaded = run(bin_folder / "python", "-c", script)
    assert "cv2.abi3.so" in loaded and "libGL" not in loaded

    run(bin_folder / "faunabench", "init", tmp_path / "study")
    assert "rule train" in run(bin_folder / "snakemake", "--dry-run", cwd=tmp_path / "study")
    run(bin_folder / "python", "-c", "import faunabench.detection.yolo.yolov8")

    faunabench, pen = bin_folder / "faunabench", tmp_path / "pen"
    run(faunabench, "simulate", "--videos=1", "--frames=5", "-o", pen)
    track = faunabench, "track", pen, "--oracle", "--tracker=boxmot:ocsort", "-o", tmp_path / "out"
    assert "needs boxmot" in subprocess.run(track, capture_output=True, text=True).stderr
    run(bin_folder / "pip", "install", "--no-compile", "--constraint", pins, f"{ROOT}[boxmot]")
    alone = "--no-deps", "--ignore-requires-python"
    run(bin_folder / "pip", "install", *alone, "-r", tmp_path / "study/envs/boxmot.txt")
    run(*track)
