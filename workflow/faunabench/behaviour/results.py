"""One video's results: tables, figures, an overlay video, and a page that shows them."""

import base64
from collections.abc import Iterator
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from faunabench.behaviour import pictures
from faunabench.behaviour.measures import Units, per_animal, trajectories
from faunabench.common.errors import InputError
from faunabench.common.files import read_rows, staged_folder, write_text
from faunabench.common.progress import progress
from faunabench.data.boxes import Boxes
from faunabench.data.sequence import Sequence
from faunabench.data.video import FOR_WATCHING, write_video
from faunabench.reporting.overlay import draw_frame
from faunabench.reporting.spreadsheets import to_csv, write_long_csv
from faunabench.reporting.style import save_figure
from faunabench.tracking.review import JOIN

OVERLAY_SIDE = 1280  # pixels, at most


def write_results(
    sequence: Sequence, tracks_folder: Path, units: Units, folder: Path
) -> pd.DataFrame:
    """Returns the table of animals."""
    file = tracks_folder / f"{sequence.name}.txt" if tracks_folder.is_dir() else tracks_folder
    tracks = sequence.read_tracks(file)
    times = sequence.frame_times(tracks.n_frames)
    if times is not None and len(times) < tracks.n_frames:
        raise InputError(f"{file}, frame {tracks.frames[-1]}: past the video's {len(times)} frames")
    table = trajectories(tracks, times, units)
    animals = per_animal(table, units)
    for each in (table, animals):
        each.insert(0, "video", sequence.name)
    shown = pictures.moments(_doubts(file.parent / "doubts" / f"{sequence.name}.csv"), tracks)
    with staged_folder(folder) as scratch:
        write_long_csv(scratch / "trajectories.csv", table)
        table.to_parquet(scratch / "trajectories.parquet", index=False)
        (scratch / "animals.csv").write_text(to_csv(animals), encoding="utf-8")
        size = np.array(sequence.frame_size() or tracks.xyxy[:, 2:].max(axis=0, initial=1))
        figures = {
            draw.__name__: draw(table, sequence, size / units.pixels, units)
            for draw in (pictures.paths, pictures.occupancy)
        }
        if sequence.has_frames:
            kept = dict.fromkeys((frame for _, frames in shown for frame in frames), np.empty(0))
            frames = _overlay(sequence, tracks, min(OVERLAY_SIDE, size.max()), kept)
            write_video(scratch / "overlay.mp4", frames, sequence.playback_rate(), FOR_WATCHING)
            figures |= {"doubts": pictures.strips(shown, kept, tracks, sequence)} if shown else {}
        for name, figure in figures.items():
            save_figure(figure, scratch, name)
        _write_page(scratch, sequence, animals, list(figures), timed=times is not None)
    for stale in () if "doubts" in figures else folder.glob("doubts.p[nd][gf]"):
        stale.unlink()
    return animals


def _doubts(path: Path) -> pd.DataFrame:
    rows = [row for _, row in read_rows(path, "confidence")] if path.exists() else []
    table = pd.DataFrame(rows, columns=list(JOIN.names or ()))
    return table.apply(pd.to_numeric, errors="coerce").astype(float)


def _overlay(
    sequence: Sequence, tracks: Boxes, side: int, kept: dict[int, np.ndarray]
) -> Iterator[np.ndarray]:
    """On the way, the frames whose numbers are in `kept` are put there."""
    frames = progress(sequence.frames(), f"{sequence.name}: drawing", tracks.n_frames or None)
    index = -1
    for index, pixels in enumerate(frames):
        if index + tracks.first_frame in kept:
            kept[index + tracks.first_frame] = pixels
        yield draw_frame(pixels, tracks, index, side)
    if len(tracks) and tracks.frames[-1] > index + tracks.first_frame:
        raise InputError(f"{sequence.name}: has {index + 1} frames, but tracks in more")


def _write_page(
    folder: Path, sequence: Sequence, animals: pd.DataFrame, figures: list[str], timed: bool
) -> None:
    loader = jinja2.PackageLoader("faunabench", "behaviour")
    page = jinja2.Environment(loader=loader, autoescape=True).get_template("page.html.jinja")
    shown = animals.drop(columns="video").rename(columns=lambda name: name.replace("_", " "))
    content = page.render(
        sequence=sequence,
        timed=timed,
        table=shown.to_html(index=False, border=0, float_format="{:.1f}".format, na_rep=""),
        figures={
            name: base64.b64encode((folder / f"{name}.png").read_bytes()).decode()
            for name in figures
        },
    )
    write_text(folder / "report.html", content)
