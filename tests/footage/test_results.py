from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pytest

from faunabench.behaviour.measures import Units, per_animal, trajectories
from faunabench.data.boxes import Boxes
from faunabench.data.formats.mot import write_mot
from faunabench.data.sequences import find_sequences
from faunabench.data.simulate import simulate
from faunabench.data.video import read_video


def walker(frames, step, identity=1):
    frames = np.asarray(frames)
    return [(frame, [3 * step * frame, 4 * step * frame, 20, 10], identity) for frame in frames]


def tracks_of(rows):
    return Boxes.from_rows(*zip(*rows, strict=True))


def measured(rows, units=None):
    tracks, units = tracks_of(rows), units or Units()
    return per_animal(trajectories(tracks, np.arange(tracks.n_frames) / 10, units), units)


def film(path, stamps, grey=False, rotation=0):
    """Frames of 64 x 48, whose top left corner is white, at these milliseconds."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", width=64, height=48)
        stream.pix_fmt, stream.time_base = "gray" if grey else "yuv420p", Fraction(1, 1000)
        stream.codec_context.time_base = stream.time_base
        stream.set_display_rotation(rotation)
        pixels = np.full((48, 64, 3), 60, np.uint8)
        pixels[:16, :16] = 255
        for stamp in stamps:
            frame = av.VideoFrame.from_ndarray(pixels, format="bgr24")
            frame.pts, frame.time_base = stamp, stream.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return find_sequences(path)[0]


def test_distance_speed_and_activity_by_arithmetic():
    rows = walker(range(1, 22), 1) + walker(range(1, 22), 0, identity=2)
    moving, still = measured(rows, Units(5, "cm")).to_dict("records")
    expected = {"distance": 20, "mean_speed": 10, "seconds_tracked": 2, "seconds_active": 2}
    assert {key: moving[key] for key in expected} == pytest.approx(expected)
    assert (still["distance"], still["percent_active"], still["unit"]) == (0, 0, "cm")


def test_a_long_gap_counts_for_distance_alone():
    [animal] = measured(walker([*range(1, 12), *range(41, 52)], 1)).to_dict("records")
    expected = {"distance": 250, "seconds_tracked": 2, "mean_speed": 50}
    assert {key: animal[key] for key in expected} == pytest.approx(expected)


def test_jitter_is_mostly_no_travel():
    rows = [(frame, [frame % 2, 0, 20, 10], 1) for frame in range(1, 101)]
    assert measured(rows)["distance"][0] < 99 / 2.5


def test_a_variable_frame_rate_gives_true_times(cli, tmp_path):
    film(tmp_path / "pen.mp4", [0, 40, 80, 500, 900])
    write_mot(tmp_path / "tracks/pen.txt", tracks_of(walker(range(1, 6), 1)))
    cli("results", tmp_path / "pen.mp4", tmp_path / "tracks", "-o", tmp_path / "out")
    table = pd.read_parquet(tmp_path / "out/pen/trajectories.parquet")
    assert table["seconds"].tolist() == pytest.approx([0, 0.04, 0.08, 0.5, 0.9])
    assert table["speed"][1:].tolist() == pytest.approx([125, 125, 5 / 0.42, 12.5])
    written = pd.read_csv(tmp_path / "out/pen/trajectories.csv")
    pd.testing.assert_frame_equal(written, table, check_dtype=False, atol=1e-6)


def test_a_rotation_tag_and_grey_footage(tmp_path):
    [frame] = film(tmp_path / "night.mp4", [0], grey=True, rotation=90).frames()
    assert frame.shape == (64, 48, 3) and np.ptp(frame, axis=2).max() == 0
    assert frame[-8, 8, 0] > 200 > frame[8, 8, 0]  # a quarter turn against the clock


def test_without_a_frame_rate_no_time_is_made_up(cli, tmp_path):
    write_mot(table := tmp_path / "pen.txt", tracks_of(walker(range(1, 6), 1)))
    cli("results", table, table, "-o", tmp_path / "out")
    animals = pd.read_csv(tmp_path / "out/animals.csv")
    assert animals["distance"][0] == 20 and animals["mean_speed"].isna().all()
    assert "frame rate is unknown" in (tmp_path / "out/pen/report.html").read_text()


def test_tracks_past_the_videos_end_are_refused(cli, tmp_path):
    film(tmp_path / "pen.mp4", [0, 40])
    write_mot(tmp_path / "pen.txt", tracks_of(walker(range(1, 6), 1)))
    fault = cli("results", tmp_path / "pen.mp4", tmp_path, "-o", tmp_path / "out", fails=True)
    assert "frame 5: past the video's 2 frames" in fault and not (tmp_path / "out").exists()


def test_one_command_gives_every_result_and_names_stay_text(cli, tmp_path):
    name = "=1+1 <b>'é\""
    simulate(tmp_path / "in", 1, 40, 4, 0)
    (tmp_path / "in/simulated-1").rename(tmp_path / "in" / name)
    cli("track", tmp_path / "in", "--oracle", "--tracker=longterm", "--results", "-o", tmp_path)
    home = tmp_path / "results" / name
    assert len(list(read_video(home / "overlay.mp4"))) == 40
    assert {file.stem for file in home.glob("*.png")} == {"paths", "occupancy", "doubts"}
    (tmp_path / "doubts" / f"{name}.csv").unlink()
    cli("results", tmp_path / "in", tmp_path, "-o", tmp_path / "results")
    assert {file.stem for file in home.glob("*.png")} == {"paths", "occupancy"}
    assert "<b>" not in (home / "report.html").read_text()
    for table in (home / "trajectories.csv", tmp_path / "results/animals.csv"):
        assert set(pd.read_csv(table)["video"]) == {f"'{name}"}
    assert set(pd.read_parquet(home / "trajectories.parquet")["video"]) == {name}


def test_the_neighbours_are_ignored(cli, tmp_path):
    rows = [(frame, [left, 10, 10, 10], -1) for frame in range(1, 9) for left in (20, 200)]
    write_mot(tmp_path / "pen.txt", tracks_of(rows))
    shape = '{"shapes": [{"shape_type": "rectangle", "points": [[100, 100], [0, 0]]}]}'
    (tmp_path / "pen.json").write_text(shape)
    track = "track", tmp_path / "pen.txt", "--tracker=cbiou", "-o", tmp_path / "out", "--outline"
    for outline in ("0,0 100,0 0,100", tmp_path / "pen.json", tmp_path):
        cli(*track, outline)
        assert set(np.loadtxt(tmp_path / "out/pen.txt", delimiter=",")[:, 2]) == {20}
    assert "three or more corners" in cli(*track, "0,0 1,0 1,1", fails=True)
