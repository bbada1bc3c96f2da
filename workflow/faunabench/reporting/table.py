"""A table of results, and how it is laid out for reading.

Beside a column X, the frame may have X_low and X_high (its 95% interval), X_published and
X_difference. A CSV file keeps those as columns; for reading they become lines under X.
X_gain follows X in brackets.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from faunabench.reporting.outline import competing_on

DETECTION_SCORES = ["AP", "AP50", "AP75"]
TRACKING_SCORES = ["HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW"]
_COMPANIONS = ("_low", "_high", "_published", "_difference", "_gain")
_KINDS = ("ours", "95% interval", "published", "difference")
_LOWER_IS_BETTER = {"IDSW", "ms_per_image"}
_P_VALUES = ("p", "p_holm")
_FORMATS = {
    **dict.fromkeys([*DETECTION_SCORES, *TRACKING_SCORES[:-1], "difference"], ".1f"),
    **dict.fromkeys(["minutes", "hours"], ".2f"),
    **dict.fromkeys(_P_VALUES, ".3f"),
    **dict.fromkeys(["highest_lr", "lowest_lr"], ".2e"),
}


class Cell(NamedTuple):
    text: str
    rank: int = 0  # 1 for the best in its column and 2 for the second best
    column: str | None = None  # unless it only names the row or the line


class Line(NamedTuple):
    kind: str  # one of _KINDS
    cells: list[Cell]
    row: dict[Any, Any]


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    caption: str
    frame: pd.DataFrame
    keys: list[str]  # the columns that name a row
    ranked: bool = False  # whether its rows compete, within each source of detections
    number: int | str | None = None  # in the paper
    source: str | None = None  # the table that a paper's table was made from

    @property
    def simulated(self) -> bool:
        return is_simulated(self.frame)

    @property
    def title(self) -> str:
        number = f"Table {self.number}. " if self.number else ""
        return f"{number}{'Simulated data. ' if self.simulated else ''}{self.caption}"

    @cached_property
    def columns(self) -> list[str]:
        """Those that say something: not blank throughout, nor a `data` that the title gives."""
        frame = self.frame.replace({"": None, "default": None})
        return [
            name
            for name in dict.fromkeys([*self.keys, *frame])
            if not name.endswith(_COMPANIONS)
            and frame.filter([name, f"{name}_published"]).notna().any(axis=None)
            and (name != "data" or frame[name].nunique() > 1)
        ]

    @property
    def headings(self) -> list[str]:
        headings = [name.replace("_", " ") for name in self.columns]
        return self._with_kind(headings, "")

    @cached_property
    def numeric(self) -> list[bool]:
        return self._with_kind([self._format(name) is not None for name in self.columns], False)

    def lines(self) -> list[Line]:
        columns, ranks = self.columns, self._ranks()
        formats = {name: self._format(name) for name in columns}
        lines = []
        for index, row in self.frame.iterrows():
            texts = {name: _texts(row, name, formats[name]) for name in columns}
            measured = [name for name in columns if name not in self.keys]
            kinds = [kind for kind in _KINDS if any(texts[name][kind] for name in measured)]
            for kind in kinds:
                cells = [
                    Cell(texts[name]["ours"] if kind == kinds[0] else "")
                    if name in self.keys
                    else Cell(
                        texts[name][kind], ranks.get((index, name), 0) * (kind == "ours"), name
                    )
                    for name in columns
                ]
                lines.append(Line(kind, self._with_kind(cells, Cell(kind)), row.to_dict()))
        return lines

    @cached_property
    def _has_several_lines(self) -> bool:
        companions = [name for name in self.frame if name.endswith(_COMPANIONS[:-1])]
        return bool(self.frame[companions].notna().any(axis=None))

    def _with_kind(self, values: list[Any], kind: Any) -> list[Any]:
        """Where a row has several lines, a column after the keys says which each is."""
        if not self._has_several_lines:
            return values
        place = sum(name in self.keys for name in self.columns)
        return [*values[:place], kind, *values[place:]]

    def _format(self, name: str) -> str | None:
        """None for text."""
        values = pd.Series(self.frame.filter([name, f"{name}_published"]).stack().dropna().tolist())
        if values.dtype.kind not in "if":
            return None
        return _FORMATS.get(name, ".0f" if (values % 1 == 0).all() and name[:2] != "AP" else ".1f")

    def _ranks(self) -> dict[tuple[Any, str], int]:
        """Among the values as printed. A row that was tuned on its own test does not compete."""
        frame = self.frame
        if not self.ranked:
            return {}
        frame = frame[~frame[self.keys[0]].str.endswith("(overfit)")]
        sources = frame["detections"] if "detections" in frame else pd.Series("", frame.index)
        groups = sources.map(lambda source: competing_on(source, sources))
        ranks: dict[tuple[Any, str], int] = {}
        for name in {*DETECTION_SCORES, *TRACKING_SCORES, *_LOWER_IS_BETTER} & set(frame):
            for _, values in frame[name].dropna().astype(float).round(1).groupby(groups):
                places = values.rank(method="dense", ascending=name in _LOWER_IS_BETTER)
                marked = places[places <= min(2, places.max() - 1)]
                ranks |= {(index, name): int(place) for index, place in marked.items()}
        return ranks


def is_simulated(frame: pd.DataFrame) -> bool:
    return any(str(kind).startswith("simulated") for kind in frame["data"])


def _texts(row: pd.Series, name: str, style: str | None) -> dict[str, str]:
    def text(suffix: str, sign: str = "") -> str:
        value = row.get(name + suffix)
        if value is None or pd.isna(value):
            return ""
        if style is None:
            return str(value)
        if name in _P_VALUES and value < 0.001:
            return "<0.001"
        return format(value, f"{sign if value else ''}z{style}")

    interval = f"{text('_low')} to {text('_high')}" if text("_low") else ""
    gain = f" ({text('_gain', '+')})" if text("_gain") else ""
    texts = text("") + gain, interval, text("_published"), text("_difference", "+")
    return dict(zip(_KINDS, texts, strict=True))
