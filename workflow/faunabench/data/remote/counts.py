"""Comparing what a dataset holds with what its paper says."""

from faunabench.common.errors import InputError

Counts = dict[str, dict[str, int]]  # by split or sequence, then by what is counted
_SHOWN = 4


def check_counts(place: object, found: Counts, published: Counts) -> None:
    differences = [
        f"{part} has {count:,} {unit}, not {expected:,}"
        for part, counts in published.items()
        for unit, expected in counts.items()
        if (count := found.get(part, {}).get(unit, 0)) != expected
    ]
    differences += [f"{part} is extra" for part in found if part not in published]
    if differences:
        more = [f"and {len(differences) - _SHOWN} more"] if differences[_SHOWN:] else []
        raise InputError(
            f"{place}: differs from the published counts: {'; '.join(differences[:_SHOWN] + more)}"
        )
