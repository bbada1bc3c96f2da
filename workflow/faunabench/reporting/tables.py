"""Tables as CSV, Markdown and LaTeX. A sequence's name stays plain text in each."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from faunabench.common.files import staged_folder
from faunabench.reporting.scores import study_tables


def write_tables(study: Path, folder: Path) -> None:
    with staged_folder(folder) as scratch:
        for name, table in study_tables(study).items():
            formats = {"csv": to_csv, "md": to_markdown, "tex": to_latex}
            for suffix, render in formats.items():
                (scratch / f"{name}.{suffix}").write_text(render(table), encoding="utf-8")


def to_csv(table: pd.DataFrame) -> str:
    """Unrounded. An apostrophe stops a spreadsheet from running text as a formula."""
    inert = _each_text(table, lambda text: re.sub(r"^(?=[-+=@\t\r])", "'", text))
    return inert.to_csv(index=False, lineterminator="\n")


def to_markdown(table: pd.DataFrame) -> str:
    escaped = _each_text(table, lambda text: re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text))
    text_columns = [place for place, kind in enumerate(table.dtypes) if kind.kind not in "if"]
    keep_as_text = text_columns if len(table) else True
    return escaped.to_markdown(index=False, floatfmt=".1f", disable_numparse=keep_as_text) + "\n"


def to_latex(table: pd.DataFrame) -> str:
    """Needs booktabs."""
    style = table.style.hide().format(precision=1, escape="latex")
    return style.to_latex(hrules=True)


def _each_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    return table.map(lambda cell: change(cell) if isinstance(cell, str) else cell)
