import numpy as np
import pytest

from faunabench.common.errors import InputError
from faunabench.data.images import write_jpeg
from faunabench.data.sequences import find_sequences
from faunabench.data.video import read_video, write_video


def grey(level):
    return np.full((32, 48, 3), level, np.uint8)


def test_images_come_in_natural_order(tmp_path):
    for number in (1, 2, 10):
        write_jpeg(tmp_path / f"pen/img1/{number}.jpg", grey(10 * number))
    (tmp_path / "pen/img1/._1.jpg").write_text("macOS leaves these")
    [sequence] = find_sequences(tmp_path)
    assert sequence.name == "pen"
    assert [frame[0, 0, 0] for frame in sequence.frames()] == [10, 20, 100]


def test_a_video_comes_back_frame_for_frame(tmp_path):
    levels = range(20, 220, 10)
    write_video(tmp_path / "pen.mp4", map(grey, levels), 12.5)
    [sequence] = find_sequences(tmp_path / "pen.mp4")
    assert [frame.mean() for frame in sequence.frames()] == pytest.approx(levels, abs=4)
    assert sequence.playback_rate() == 12.5


def test_a_cut_off_video_is_refused(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (60, 32, 48, 3), np.uint8)
    write_video(path := tmp_path / "pen.mkv", noise, 25)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"pen.mkv: .*cut off"):
        list(read_video(path))


def test_a_file_that_is_no_video_is_refused(tmp_path):
    (tmp_path / "pen.mp4").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match=r"pen.mp4: not a readable video"):
        list(read_video(tmp_path / "pen.mp4"))


def test_frames_must_match_the_stated_length(tmp_path):
    write_jpeg(tmp_path / "img1/1.jpg", grey(0))
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nseqLength=2\n")
    with pytest.raises(InputError, match=r"has 1 frames; seqinfo\.ini says 2"):
        list(find_sequences(tmp_path)[0].frames())


def test_the_oracle_reveals_no_identity(tmp_path):
    (tmp_path / "gt").mkdir()
    (tmp_path / "gt/gt.txt").write_text("1,1,50,0,9,9,1,0\n1,2,10,0,9,9,1,0\n1,3,30,0,9,9,0,0\n")
    boxes = find_sequences(tmp_path)[0].detections(oracle=True)
    assert boxes.ids.tolist() == [-1, -1]
    assert boxes.xywh[:, 0].tolist() == [10, 50]


def test_detections_without_scores_are_certain(tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,50,0,9,9,-1,-1,-1,-1\n")
    assert find_sequences(tmp_path / "det.txt")[0].detections().scores.tolist() == [1]


def test_a_trackers_folder_is_no_sequence(shared):
    [sequence] = find_sequences(shared / "data/pigs23")
    assert (sequence.name, sequence.length, sequence.has_frames) == ("2M30S", 1260, False)


def test_real_video_has_the_stated_frames(shared):
    [sequence] = find_sequences(shared / "data/videos/two_flies")
    shapes = [frame.shape for frame in sequence.frames()]
    assert shapes == [(*sequence.size[::-1], 3)] * sequence.length
