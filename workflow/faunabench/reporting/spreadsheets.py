"""CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

_FORMULA = r"(?=[-+=@\t\r])"
_NAMES = ("label", "better", "worse", "group", "sequence", "source", "pen")


def to_csv(frame: pd.DataFrame) -> str:
    """Unrounded. An apostrophe stops a spreadsheet from running text as a formula."""
    inert = _substitute(frame, f"^{_FORMULA}", "'")
    return inert.convert_dtypes().to_csv(index=False, lineterminator="\n")


def read_csv(path: Path) -> pd.DataFrame:
    """The inverse of `to_csv`. Names stay text, even `007` and `NA`."""
    text = dict.fromkeys(_NAMES, str)
    frame = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
    return _substitute(frame, f"^'{_FORMULA}", "")


def _substitute(frame: pd.DataFrame, pattern: str, new: str) -> pd.DataFrame:
    return frame.map(lambda cell: re.sub(pattern, new, cell) if isinstance(cell, str) else cell)
