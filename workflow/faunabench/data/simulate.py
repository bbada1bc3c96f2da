"""Writing a simulated scene as MOTChallenge sequences, which say that they are simulated."""

from pathlib import Path

import numpy as np

from faunabench.common.files import staged_folder
from faunabench.data.formats.mot import write_mot
from faunabench.data.sequence import Sequence
from faunabench.data.simulated.arena import Arena
from faunabench.data.simulated.crossing import Crossing
from faunabench.data.simulated.pen import Pen
lazy from faunabench.data.video import write_video


def planned_sequences(folder: Path, videos: int, frames: int, film: bool = True) -> list[Sequence]:
    """The sequences that `simulate` writes, which a study needs to know beforehand."""
    return [
        Sequence(
            path.name,
            path,
            truth_file=path / "gt/gt.txt",
            pixels=path / "video.mp4" if film else None,
            length=frames,
            simulated=True,
        )
        for path in (folder / f"simulated-{number}" for number in range(1, videos + 1))
    ]


def simulate(
    folder: Path,
    videos: int,
    frames: int,
    animals: int,
    seed: int,
    scene: Pen | Arena | Crossing | None = None,
    film: bool = True,
) -> None:

    scene = scene or Pen()
    with staged_folder(folder) as scratch:
        for number, sequence in enumerate(planned_sequences(scratch, videos, frames, film)):
            truth, pictures = scene.make(
                np.random.default_rng([seed, number]), number, frames, animals
            )
            write_mot(sequence.path / "gt/gt.txt", truth)
            if sequence.pixels:
                write_video(sequence.pixels, pictures, scene.frame_rate)
            info = {
                "name": sequence.name,
                "frameRate": scene.frame_rate,
                "seqLength": frames,
                "imWidth": scene.size[0],
                "imHeight": scene.size[1],
                "animals": len(np.unique(truth.ids)) or animals,
                "simulated": "true",
            }
            lines = ["[Sequence]", *(f"{key}={value}" for key, value in info.items()), ""]
            (sequence.path / "seqinfo.ini").write_text("\n".join(lines))
