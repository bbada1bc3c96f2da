"""The truth without its pixels, with what the statistics take from them."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from faunabench.common.files import write_text
from faunabench.data.formats.mot import write_mot
from faunabench.data.prepared import read_prepared, write_manifest
from faunabench.data.sequences import find_sequences
from faunabench.data.splits import read_metadata
from faunabench.data.statistics import Video, looks_grey

# Other columns of a user's metadata.csv may be private.
TRAITS = ("name", "split", "video", "source", "pen", "night", "challenging", "simulated")


def export_sequences(source: Path, folder: Path) -> None:
    metadata, rows = read_metadata(source), []
    for sequence in find_sequences(source):
        home, traits = folder / sequence.name, _public(metadata.get(sequence.name, {}))
        video = Video.inspect(sequence, None, traits)
        width, height = video.size or (None, None)
        info = {
            "seqLength": sequence.length,
            "frameRate": video.fps,
            "imWidth": width,
            "imHeight": height,
            "pointSize": sequence.point_size,
            "animals": sequence.animals,
            "simulated": sequence.simulated and "true",
        }
        lines = [f"{key}={value}\n" for key, value in info.items() if value]
        write_text(home / "seqinfo.ini", "".join(["[Sequence]\n", *lines]))
        for kind, file in (("gt", sequence.truth_file), ("det", sequence.detections_file)):
            if file and file.suffix == ".xml":
                write_mot(home / kind / f"{kind}.txt", sequence.read_table(file))
            elif file:
                (home / kind).mkdir()
                shutil.copyfile(file, home / kind / f"{kind}.txt")
        rows.append(traits | {"name": sequence.name, "grey": video.grey, "filmed": video.frames})
    pd.DataFrame(rows, dtype=object).to_csv(folder / "metadata.csv", index=False)


def export_images(dataset: Path, folder: Path) -> None:
    images = [
        replace(
            image,
            path=folder / image.path.name,
            traits=_public(image.traits) | {"grey": str(looks_grey(image))},
        )
        for image in read_prepared(dataset)
    ]
    write_manifest(images, folder, folder)


def _public(traits: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in traits.items() if key in TRAITS}
