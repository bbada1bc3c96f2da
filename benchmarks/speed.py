"""Time every feature beside its fastest peer, and print the table of docs/speed.md.

usage: speed.py [WORD...]     (only the races whose group or feature has one of the words)
"""

import sys

from races import analysis, cues, formats, networks, pictures, startup, tracking, workflow
from races.race import Cost, Race
from tabulate import tabulate

GROUPS = startup, formats, networks, cues, tracking, analysis, pictures, workflow


def row(race: Race) -> dict[str, str]:
    ours, peer, theirs = race.run()
    usual = race.usual

    def ratio(index: int) -> str:
        if not 0 <= index < len(ours):
            return ""
        times = theirs[index].seconds / ours[index].seconds
        text = f"{times:,.{0 if times >= 10 else 1 if times >= 1 else 2}f}"
        return f"**{text}**" if race.target and times < race.target else text

    def both(field: str) -> str:
        sides: tuple[Cost, Cost] = ours[usual], theirs[usual]
        return " / ".join(f"{float(f'{getattr(side, field):.2g}'):g}" for side in sides)

    grown = ours[usual + 1 :]
    return {
        "Feature": race.feature,
        "Through": race.through,
        "Usual input": race.input.format(race.sizes[usual]),
        "Beside": peer if race.target else f"*{peer}*",
        "Seconds": both("seconds"),
        "Peak GB": both("gigabytes"),
        "A tenth": ratio(usual - 1),
        "Usual": ratio(usual),
        "Tenfold": ratio(usual + 1),
        "Growth": "".join(
            f"{each.seconds / ours[usual].seconds:.1f}; {each.gigabytes:.2g} GB" for each in grown
        ),
    }


if __name__ == "__main__":
    rows, words = [], sys.argv[1:] or [""]
    for group in GROUPS:
        for race in group.races():
            if any(word in f"{group.__name__} {race.feature}" for word in words):
                rows.append(row(race))
                print(*rows[-1].values(), sep=" | ", file=sys.stderr, flush=True)
    print(tabulate(rows, "keys", "github", disable_numparse=True) if rows else __doc__)
