"""A batch of frames for labelme, with the detector's boxes to start from."""

from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path

import pandas as pd

from faunabench.common.errors import InputError
from faunabench.common.files import staged_folder
from faunabench.data.boxes import Boxes
from faunabench.data.formats.labelme import write_labelme
from faunabench.data.images import write_jpeg
from faunabench.data.sequence import Sequence
from faunabench.labelling.trouble import SURE, spread, trouble
from faunabench.reporting.spreadsheets import to_csv


def write_batch(
    boxes: Mapping[Sequence, tuple[Boxes, Boxes | None]],
    count: int,
    done: Collection[str],
    folder: Path,
) -> pd.DataFrame:
    """`boxes` has each video's detections and any tracks.

    Frames with truth are passed over, and so are those whose file names are among `done`.
    """
    tables = []
    for sequence, (detections, tracks) in boxes.items():
        table = trouble(detections, tracks, sequence.animals).assign(video=sequence.name)
        labelled = sequence.truth().frames.tolist() if sequence.has_truth else []
        table.insert(0, "name", [f"{sequence.name}_frame{n:06d}.jpg" for n in table["frame"]])
        tables.append(table[~(table["frame"].isin(labelled) | table["name"].isin(done))])
    chosen = spread(pd.concat(tables), count)
    if chosen.empty:
        raise InputError("no frame is left to label")
    with staged_folder(folder) as scratch:
        for sequence, (detections, _) in boxes.items():
            own = chosen[chosen["video"] == sequence.name]
            names = dict(zip(own["frame"] - detections.first_frame, own["name"], strict=True))
            for index, pixels in enumerate(islice(sequence.frames(), max(names, default=-1) + 1)):
                if index in names:
                    rows = detections.rows(index)
                    xywh = detections.xywh[rows][detections.scores[rows] >= SURE]
                    write_jpeg(scratch / names[index], pixels)
                if index in names and len(detections):  # or else it stays unlabelled, not empty
                    write_labelme(scratch / names[index], (pixels.shape[1], pixels.shape[0]), xywh)
        (scratch / "ranking.csv").write_text(to_csv(chosen), encoding="utf-8")
    return chosen
