"""The WaspMOT study, on a small simulated arena."""

import pytest

BASELINES = ["bytetrack", "botsort", "cbiou", "ocsort"]


def configure(copy, trackers, **simulate):
    study = {"simulate": {"width": 960} | simulate, "trackers": trackers, "device": "cpu"}
    copy.override(run=["waspmot"], studies={"waspmot": study})
    copy.results = copy.folder / "results/waspmot"


def test_the_full_study_is_planned(copy):
    planned = copy.planned("waspmot")
    assert planned["track"] == planned["stitch"] == 5
    assert planned["track_with_masks"] == planned["fetch_segmenter"] == planned["embed"] == 1


@pytest.mark.long
def test_every_table_and_figure(copy):
    configure(copy, [*BASELINES, "longterm"], videos=2, frames=200, jumps=2)
    copy.snakemake("--cores", "2")

    scores = {
        (row["tracker"], row["stitched"]): float(row["IDF1"]) for row in copy.table("stitching")
    }
    assert all(scores[n, "no"] < scores[n, "yes"] < scores["longterm", "no"] for n in BASELINES)
    for table, own in (("tableI", "videos"), ("tableII", "IDF1")):  # never beside a published value
        measured = [row for row in copy.table(table) if row[own]]
        assert {(row["data"], row[f"{own}_published"]) for row in measured} == {("simulated", "")}
    for figure in ("arena", "events", "simultaneous", "repair", "elapsed"):
        assert (copy.results / f"events/{figure}.pdf").stat().st_size > 1000
    report = (copy.results / "report.html").read_text()
    assert "Simulated data" in report and "pedestrian" in report
    assert all(f"Figure {number}" in report for number in (1, 2, 3, 4))


@pytest.mark.long
def test_mcbyte_gets_its_model_from_the_login_node(copy):
    configure(copy, ["mcbyte"], videos=1, frames=3, animals=3)
    copy.snakemake("--cores", "2")
    assert [float(row["IDF1"]) for row in copy.table("stitching")] == [100, 100]
    assert "masks=results/waspmot/segmenter" in "".join(
        log.read_text() for log in (copy.results / "logs/track").rglob("*.log")
    )
