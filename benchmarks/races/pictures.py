"""Commands that draw on a video, or take frames out of it."""

from pathlib import Path

lazy import numpy as np
lazy import supervision

from races.formats import VIDEO, decode
from races.race import Race, around, command, script
lazy from faunabench.data.video import FOR_WATCHING, read_video, write_video
lazy from races import inputs


def annotate_with_supervision(folder):
    """It writes MPEG-4 part 2, which is quick to encode and which browsers do not play."""
    rows = np.loadtxt(folder / "tracks/pen0.txt", delimiter=",")
    lookup = {"color_lookup": supervision.ColorLookup.TRACK}
    boxes, labels = supervision.BoxAnnotator(**lookup), supervision.LabelAnnotator(**lookup)

    def annotate(frame, index):
        own = rows[rows[:, 0] == index + 1]
        ids = own[:, 1].astype(int)
        found = supervision.Detections(supervision.xywh_to_xyxy(own[:, 2:6]), tracker_id=ids)
        return labels.annotate(boxes.annotate(frame, found), found, list(map(str, ids)))

    return lambda: supervision.process_video(str(folder / VIDEO), "out.mp4", annotate)


def transcode(folder):
    return lambda: write_video(Path("out.mp4"), read_video(folder / VIDEO), 15, FOR_WATCHING)


def races():
    film = "command", "{:,} frames", around(100), inputs.film
    ours = command("draw {input}/videos {input}/tracks -o out.mp4")
    yield Race("Overlay video", *film, ours, {"supervision": script(annotate_with_supervision)})
    floor = {"decoding and encoding": script(transcode)}
    ours = command("results {input}/videos {input}/tracks -o out")
    yield Race("Each animal's results", *film, ours, floor, None)
    ours = command(f"pick {{input}}/{VIDEO} --frames 5 -o out")
    yield Race("Pick frames to label", *film, ours, {"decoding": script(decode)}, None)
