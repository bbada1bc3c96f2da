import zipfile

import pytest

from faunabench.data.video import read_video


@pytest.mark.long
def test_the_demo_gives_the_same_tables_locally_and_on_slurm(
    copy, second_copy, slurm, cli, tmp_path
):
    copy.results, second_copy.results = (
        each.folder / "results/demo" for each in (copy, second_copy)
    )
    copy.snakemake("artifact", "--cores", "2")
    detected = [row for row in copy.table("trackers") if row["detections"] == "yolov8-tiny"]
    scores = [float(row["HOTA"]) for row in detected]
    assert max(scores) > 50 and max(scores) - min(scores) > 1
    assert {row["data"] for row in copy.table("trackers") + copy.table("detectors")} == {
        "simulated"
    }
    assert [row["notes"] for row in detected] == ["", "", "", "told the number of animals"]
    assert len(list(read_video(copy.results / "clip.mp4"))) == 200
    assert "Simulated data" in (copy.results / "report.html").read_text()

    second_copy.snakemake("--profile", "slurm")
    assert second_copy.tables() == copy.tables()

    archive = (copy.results / "artifact.zip").rename(tmp_path / "artifact.zip")
    copy.folder.rename(tmp_path / "out of reach")
    assert "recompute" in cli("verify", archive)
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder := tmp_path / "unpacked")
    tracks, table = folder / "tracks/oracle/cbiou", folder / "tables/detectors.csv"
    file = min(tracks.glob("*.txt"))
    rows = file.read_text().splitlines()
    rows[6] = rows[6].replace(",", ",99", 1)
    file.write_text("\n".join(rows) + "\n")
    table.write_text(table.read_text().replace("yolov8-tiny,", "yolov8-tiny,1"))
    faults = cli("verify", folder, fails=True, everything=True)
    assert f"tracks/oracle/cbiou/{file.name}, line 7: differs" in faults
    assert "tables/trackers.csv, line 8 (cbiou), column HOTA" in faults
    assert "tables/detectors.csv, line 2 (yolov8-tiny), column AP:" in faults
