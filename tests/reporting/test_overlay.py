import numpy as np
import pytest

from faunabench.data.images import write_jpeg
from faunabench.data.video import read_video


@pytest.mark.parametrize("first", [0, 1])
def test_a_track_is_drawn_on_its_own_frame(cli, tmp_path, first):
    for number in range(3):
        write_jpeg(tmp_path / f"pen/img1/{number}.jpg", np.zeros((120, 240, 3), np.uint8))
    (tmp_path / "pen/det").mkdir()
    (tmp_path / "pen/det/det.txt").write_text(f"{first},-1,50,20,100,60,1\n")
    (tmp_path / "pen.txt").write_text(f"{first + 1},4,50,20,100,60,1\n")
    cli("draw", tmp_path / "pen", tmp_path, "--size", 480, "-o", tmp_path / "clip.mp4")
    bottom_edge = [frame[160, 100:300].mean() > 100 for frame in read_video(tmp_path / "clip.mp4")]
    assert bottom_edge == [False, True, False]
