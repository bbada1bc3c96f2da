import pandas as pd
import pytest

from faunabench.reporting.outline import PAPERS
from faunabench.reporting.paper import beside_published
from faunabench.reporting.table import Table


def lines(frame, **options):
    table = Table("test", "", frame.assign(data="real"), ["tracker"], **options)
    return [[cell.text + "*" * cell.rank for cell in line.cells] for line in table.lines()]


def test_a_published_number_never_fills_a_gap_in_ours():
    ours = pd.DataFrame({"tracker": ["a", "b"], "HOTA": [80.0, 70.0]})
    published = pd.DataFrame({"tracker": ["c", "a"], "HOTA": [90.0, 81.5]})
    frame = beside_published(ours, published, ["tracker"])
    assert frame["HOTA"].isna().tolist() == [False, False, True]
    assert lines(frame) == [
        ["a", "ours", "80.0"],
        ["", "published", "81.5"],
        ["", "difference", "-1.5"],
        ["b", "ours", "70.0"],
        ["c", "published", "90.0"],
    ]


def test_the_best_and_second_best_are_marked_but_never_an_overfit_row():
    frame = pd.DataFrame(
        {
            "tracker": ["a", "b", "c", "c (overfit)"],
            "HOTA": [70.0, 90.0, 80.0, 95.0],
            "IDSW": [1, 9, 5, 0],
        }
    )
    assert [line[1:] for line in lines(frame, ranked=True)] == [
        ["70.0", "1*"],
        ["90.0*", "9"],
        ["80.0**", "5**"],
        ["95.0", "0"],
    ]


@pytest.mark.parametrize("number", [1, 2, 5, 6, 7, 8, 9])
def test_the_published_numbers_are_the_papers(shared, number):
    [source] = shared.glob(f"published/pigbench_table{number}_*.csv")
    ours, theirs = (pd.read_csv(file) for file in (PAPERS / f"pigbench/table{number}.csv", source))
    numbers = [
        frame.select_dtypes("number").fillna(-1).to_numpy().tolist() for frame in (ours, theirs)
    ]
    assert numbers[0] == numbers[1]
