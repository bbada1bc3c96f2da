"""McByte, with SAM 2.1 from Hugging Face."""

import shutil

import cv2
import numpy as np
import pytest

from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import read_mot, write_mot
from faunabench.tracking.methods import mcbyte

# A red and a blue rod slide past each other, by so much that each box lands nearer the other's.
RED, BLUE = [(110, 128)] * 2 + [(132, 106)], [(146, 128)] * 2 + [(124, 150)]


@pytest.fixture
def rods(tmp_path):
    (tmp_path / "rods/img1").mkdir(parents=True)
    for frame, centres in enumerate(zip(RED, BLUE, strict=True), 1):
        image = np.full((256, 256, 3), 220, np.uint8)
        for centre, colour in zip(centres, [(0, 0, 200), (200, 0, 0)], strict=True):
            cv2.ellipse(image, centre, (45, 10), -45, 0, 360, colour, cv2.FILLED)
        cv2.imwrite(tmp_path / f"rods/img1/{frame}.png", image)
    xywh = [(x - 33, y - 33, 66, 66) for x, y in RED + BLUE]
    write_mot(tmp_path / "rods/det/det.txt", Boxes.from_rows([1, 2, 3] * 2, xywh))
    return tmp_path / "rods"


@pytest.mark.long
def test_a_mask_decides_an_ambiguous_match(cli, rods, tmp_path, monkeypatch):
    def path_of_red():
        cli("track", rods, "--tracker=mcbyte", "--set=enable_cmc=false", "-o", tmp_path / "out")
        tracks = read_mot(tmp_path / "out/rods.txt")
        red = tracks.ids[tracks.xywh[:, 0].argmin()]
        return [tuple(corner + 33) for corner in tracks.xywh[tracks.ids == red, :2]]

    assert path_of_red() == RED
    monkeypatch.setattr(mcbyte, "mask_manager", lambda *arguments: None)
    assert path_of_red() == RED[:2] + BLUE[2:]


def test_it_never_runs_without_masks(cli, rods, tmp_path):
    options = "--tracker=mcbyte", "-o", tmp_path / "out"
    assert "cannot be loaded" in cli("track", rods, f"--set=masks={rods}", *options, fails=True)
    shutil.rmtree(rods / "img1")
    assert "needs frames" in cli("track", rods, *options, fails=True)
