"""CSV files that are safe to open in a spreadsheet."""

import re
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow.csv

_FORMULA = r"(?=[-+=@\t\r])"
_NAMES = ("label", "better", "worse", "group", "sequence", "source", "pen", "video")


def to_csv(frame: pd.DataFrame) -> str:
    """Unrounded. An apostrophe stops a spreadsheet from running text as a formula."""
    inert = _substitute(frame, f"^{_FORMULA}", "'")
    return inert.convert_dtypes().to_csv(index=False, lineterminator="\n")


def write_long_csv(path: Path, frame: pd.DataFrame) -> None:
    """As `to_csv`, for millions of rows, and to six decimals."""
    texts = frame.select_dtypes(exclude=["number", "bool"]).astype("category")
    inert = {
        name: column.cat.rename_categories(partial(re.sub, f"^{_FORMULA}", "'"))
        for name, column in texts.items()
    }
    table = pyarrow.Table.from_pandas(frame.round(6).assign(**inert), preserve_index=False)
    pyarrow.csv.write_csv(table, path)


def read_csv(path: Path) -> pd.DataFrame:
    """The inverse of `to_csv`. Names stay text, even `007` and `NA`."""
    text = dict.fromkeys(_NAMES, str)
    frame = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
    return _substitute(frame, f"^'{_FORMULA}", "")


def _substitute(frame: pd.DataFrame, pattern: str, new: str) -> pd.DataFrame:
    return frame.map(lambda cell: re.sub(pattern, new, cell) if isinstance(cell, str) else cell)
