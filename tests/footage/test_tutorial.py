import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import faunabench
from faunabench.data.formats.labelme import write_labelme
from faunabench.data.simulate import simulate

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


@pytest.mark.long
def test_its_commands_measure_each_animal(cli, tmp_path, monkeypatch):
    simulate(tmp_path / "made", 1, 150, 5, 0)
    truth = faunabench.read(tmp_path / "made/simulated-1/gt/gt.txt")
    (tmp_path / "made/simulated-1/video.mp4").rename(tmp_path / "pen.mp4")
    monkeypatch.chdir(tmp_path)
    commands = [line for line in TUTORIAL.read_text().splitlines() if line.startswith("    ")]
    for program, *arguments in map(shlex.split, commands):
        if program == "faunabench":
            cli(*arguments)
            continue
        for image in Path(arguments[0]).glob("*.jpg"):  # the truth stands in for a person
            boxes = truth[truth["frame"] == int(image.stem[-6:])]
            write_labelme(image, (384, 224), boxes[["left", "top", "width", "height"]].to_numpy())

    assert len({image.name for image in tmp_path.glob("labels/*/*.jpg")}) == 12 + 6
    assert (tmp_path / "better/best.pth").exists()
    assert faunabench.evaluate(truth, "out/pen.txt")["IDF1"] > 70
    centres = truth[["left", "top"]] + truth[["width", "height"]].to_numpy() / 2
    true_centimetres = np.hypot(*centres.groupby(truth["id"]).diff().to_numpy().T)
    animals = pd.read_csv("out/results/animals.csv")
    assert len(animals) == 5 and set(animals["unit"]) == {"cm"}
    assert animals["distance"].sum() == pytest.approx(np.nansum(true_centimetres) / 4, rel=0.2)
