"""When a training stops, from its rows of validation scores. Nothing here needs torch."""

from collections.abc import Mapping, Sequence

PART = "validation_part"  # images with this trait are also scored by part, as AP_x and AP50_x

Row = Mapping[str, float]


def best_row(rows: Sequence[Row], score: str, patience: int) -> tuple[Row, bool]:
    """What a run that watched only `score` would keep, and whether it would have stopped."""
    best = rows[0]
    for row in rows:
        if row[score] > best[score]:
            best = row
        elif patience and row["epoch"] - best["epoch"] >= patience:
            return best, True
    return best, False


def out_of_patience(rows: Sequence[Row], patience: int) -> bool:
    """Each part is waited for too, so that no part's best epoch depends on the other images."""
    if not rows:
        return False
    scores = [name for name in rows[-1] if name == "AP" or name.startswith("AP_")]
    return all(best_row(rows, score, patience)[1] for score in scores)
