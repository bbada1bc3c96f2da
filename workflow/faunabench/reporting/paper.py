"""A paper's numbered tables: ours, published and the difference."""

from dataclasses import replace
from typing import Any

import pandas as pd

from faunabench.common.files import read_yaml
from faunabench.data.remote.catalogue import Catalogue, SequenceSet
from faunabench.reporting.outline import PAPERS
from faunabench.reporting.spreadsheets import read_csv
from faunabench.reporting.table import Table


def read_paper(name: str) -> dict[str, Any]:
    return read_yaml(PAPERS / name / "paper.yaml")


def paper_tables(paper: str, tables: list[Table]) -> list[Table]:
    by_name, numbered = {table.name: table for table in tables}, []
    for number, entry in read_paper(paper)["tables"].items():
        if not (table := by_name.get(entry["from"])):
            continue
        ours = table.frame.query(entry["where"]) if "where" in entry else table.frame
        if ours.empty:
            continue
        if "catalogue" in entry:
            published = _catalogued_videos(entry["catalogue"])
        else:
            published = read_csv(PAPERS / paper / f"table{number}.csv")
        numbered.append(
            replace(
                table,
                name=f"table{number}",
                caption=f"{table.caption} {entry.get('note', '')}".strip(),
                frame=beside_published(ours, published, table.keys),
                number=number,
                source=table.name,
            )
        )
    return numbered


def beside_published(ours: pd.DataFrame, published: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Add X_published and X_difference for each published column X, which stays ours alone.

    Published rows that we did not measure come last.
    """
    shared = [key for key in keys if key in published]
    values = [name for name in published if name not in shared]
    theirs = published.rename(columns={name: f"{name}_published" for name in values})
    theirs[shared] = theirs[shared].fillna("")
    unmeasured = theirs[~theirs.set_index(shared).index.isin(ours.set_index(shared).index)]
    table = pd.concat([ours.merge(theirs, how="left", on=shared), unmeasured], ignore_index=True)
    table = table.reindex(columns=list(dict.fromkeys([*keys, *ours, *values, *theirs])))
    for name in values:
        if published[name].dtype.kind in "if":
            table[f"{name}_difference"] = table[name].astype(float) - table[f"{name}_published"]
    return table


def _catalogued_videos(name: str) -> pd.DataFrame:
    entry = Catalogue.load().entry(name)
    assert isinstance(entry, SequenceSet)
    return pd.DataFrame(
        {
            "sequence": video.name,
            "fps": video.frame_rate,
            "frames": video.frames,
            "resolution": f"{video.width}x{video.height}",
            "ids": video.ids,
            "boxes": video.boxes,
        }
        for video in entry.sequences
    )
