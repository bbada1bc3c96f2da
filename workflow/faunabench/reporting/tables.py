"""Tables as CSV, Markdown and LaTeX. A user's names stay plain text in each."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from faunabench.common.files import staged_folder
from faunabench.reporting.contents import TABLES, study_tables
from faunabench.reporting.spreadsheets import to_csv
from faunabench.reporting.table import Table

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's \\ it would open an argument
}


def write_tables(study: Path, folder: Path) -> None:
    """Tables that the study no longer has are removed, so that none is stale."""
    formats = {".csv": lambda table: to_csv(table.frame), ".md": to_markdown, ".tex": to_latex}
    tables = {table.name: table for table in study_tables(study)}
    with staged_folder(folder) as scratch:
        for name, table in tables.items():
            for suffix, render in formats.items():
                (scratch / f"{name}{suffix}").write_text(render(table), encoding="utf-8")
    for file in folder.iterdir() if folder.resolve() == (study / "tables").resolve() else ():
        ours = file.stem in TABLES or re.fullmatch(r"table[\dIV]+", file.stem)
        if ours and file.suffix in formats and file.stem not in tables:
            file.unlink()


def to_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text)

    frame = _typeset(table, escape, ["{}", "**{}**", "<u>{}</u>"])
    sides = ["right" if numeric else "left" for numeric in table.numeric]
    grid = frame.to_markdown(index=False, disable_numparse=True, colalign=sides)
    return f"{table.title}\n\n{grid}\n"


def to_latex(table: Table) -> str:
    """A tabular for booktabs, with its caption as a comment."""

    def escape(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    frame = _typeset(table, escape, ["{}", r"\textbf{{{}}}", r"\underline{{{}}}"])
    sides = "".join("r" if numeric else "l" for numeric in table.numeric)
    return f"% {table.title}\n{frame.style.hide().to_latex(hrules=True, column_format=sides)}"


def _typeset(table: Table, escape: Callable[[str], str], by_rank: list[str]) -> pd.DataFrame:
    rows = [
        [by_rank[cell.rank].format(escape(cell.text)) for cell in line.cells]
        for line in table.lines()
    ]
    return pd.DataFrame(rows, columns=table.headings)
