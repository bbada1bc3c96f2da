import getpass
import hashlib
import json
import re
import zipfile
from pathlib import Path

import pytest

from faunabench.artifact.manifest import write_manifest
from faunabench.artifact.privacy import Scrubber
from faunabench.data.simulate import simulate


@pytest.fixture(scope="module")
def packed(make_copy, tmp_path_factory):
    """The artifact of a study whose data and results are at absolute paths, and those."""
    home = tmp_path_factory.mktemp("alice") / "my files"
    simulate(home / "videos", 2, 20, 3, 0)
    (home / "videos/metadata.csv").write_text("name,pen,observer\nsimulated-1,a,Alice\n")
    copy = make_copy(home / "workflow")
    study = {"sequences": str(home / "videos"), "trackers": ["cbiou"], "oracle": True}
    study |= {"stitch": True, "events": True}
    copy.override(run=["barn"], results=str(home / "out"), studies={"barn": study})
    copy.snakemake("artifact", "--cores=2")
    return home / "out/barn/artifact.zip", home


@pytest.fixture
def unpacked(packed, tmp_path):
    with zipfile.ZipFile(packed[0]) as archive:
        archive.extractall(tmp_path / "unpacked")
    return tmp_path / "unpacked"


def test_it_holds_the_study_but_no_footage_and_no_private_name(unpacked):
    names = {str(path.relative_to(unpacked)) for path in unpacked.rglob("*") if path.is_file()}
    workflow = "dag.png dag.dot dag.json snakemake.html config.yaml envs/requirements.txt"
    assert names >= {f"workflow/{name}" for name in workflow.split()}
    assert names >= {"annotations/sequences/simulated-1/gt/gt.txt", "figures/trackers.pdf"}
    assert not {n for n in names if re.search(r"\.(mp4|jpg|pth)$|/(pens|trajectories|arena)\.", n)}
    assert "<video" not in (unpacked / "report.html").read_text()
    for name in names:
        content = re.sub(rb"base64,[\w+/=]+", b"", (unpacked / name).read_bytes())
        assert not re.search(rb"[aA]lice(?!blue)|my files|/tmp/|site-packages", content), name
    jobs = json.loads((unpacked / "workflow/dag.json").read_text())
    [stitch] = [job for job in jobs if job["rule"] == "stitch"]
    assert [jobs[number]["outputs"] for number in stitch["after"]] == [["tracks/oracle/cbiou"]]


def test_no_job_of_a_study_without_networks_loads_torch(unpacked):
    records = [json.loads(file.read_text()) for file in unpacked.glob("provenance/**/*.json")]
    assert {"tables", "figures", "report"} <= {record["rule"] for record in records}
    assert all({"numpy", "torch"} & {*record["packages"]} == {"numpy"} for record in records)


def test_each_measured_cell_leads_to_its_job_and_files(unpacked):
    page = (unpacked / "report.html").read_text()
    cells = re.findall(r'<td class="number[^>]*>(.*?)</td>', page)
    assert len(cells) > 50 and all('href="#job-' in cell for cell in cells if cell)
    jobs = dict(re.findall(r'id="(job-\d+)">(.*?)</section>', page, re.DOTALL))
    assert set(re.findall(r'href="#(job-\d+)', page)) == set(jobs)
    first = jobs[re.search(r"job-\d+", cells[0])[0]]
    assert 'href="./scores/trackers/oracle/cbiou.json"' in first and "faunabench evaluate" in first
    assert all((unpacked / file).exists() for file in re.findall(r'href="\./([^"%]+)"', page))


def test_a_record_says_what_made_a_result(packed, unpacked):
    record = json.loads((unpacked / "provenance/comparisons/trackers/oracle.json").read_text())
    scores = "scores/trackers/oracle/cbiou.json"
    assert record["inputs"][scores] == hashlib.sha256((unpacked / scores).read_bytes()).hexdigest()
    assert "annotations/sequences/simulated-1" in record["inputs"]
    assert (record["rule"], record["seed"]) == ("compare_trackers", 0)
    assert record["command"][:3] == ["faunabench", "compare", "annotations/sequences"]
    assert (
        record["packages"]["numpy"] and record["hardware"]["cpu"] and record["code"]["fingerprint"]
    )


def test_it_verifies(packed, cli):
    assert "The manifest holds" in cli("verify", packed[0])


def test_a_forged_manifest_does_not_hide_a_changed_cell(unpacked, cli):
    table = unpacked / "tables/videos.csv"
    table.write_text(table.read_text().replace("384x224", "385x224", 1))
    write_manifest(unpacked)
    fault = "tables/videos.csv, line 2 (simulated-1), column resolution: has '385x224'"
    assert fault in cli("verify", unpacked, fails=True)


def test_a_score_without_its_job_is_not_taken_on_trust(unpacked, cli):
    (unpacked / "provenance/scores/trackers/oracle/cbiou.json.json").unlink()
    write_manifest(unpacked)
    assert "cannot be recomputed" in cli("verify", unpacked, fails=True)


def test_a_record_cannot_write_outside(unpacked, cli, tmp_path):
    file = unpacked / "provenance/scores/trackers/oracle/cbiou.json.json"
    record = json.loads(file.read_text())
    record["command"].append(f"--output={tmp_path / 'outside.json'}")
    file.write_text(json.dumps(record))
    assert "writes outside" in cli("verify", unpacked, fails=True, everything=True)
    assert not (tmp_path / "outside.json").exists()


def test_a_cut_off_archive_is_named(packed, cli, tmp_path):
    (tmp_path / "half.zip").write_bytes(packed[0].read_bytes()[:5000])
    assert "half.zip: is not a whole zip" in cli("verify", tmp_path / "half.zip", fails=True)


@pytest.mark.parametrize(
    "text, scrubbed",
    [
        ("--params=/data/me/out/barn/tuning/best.yaml", "--params=tuning/best.yaml"),
        ("/data/me/out/barn", "."),
        ("/data/me/out/barnyard/x", "elsewhere/x"),
        ("--set=init=/home/me/my models/a.pth", "--set=init=elsewhere/a.pth"),
        ("../../me/videos", "elsewhere/videos"),
        ("--account=lab7", "--account=ACCOUNT"),
        (f"data/{getpass.getuser()}/x", "data/USER/x"),
    ],
)
def test_scrubbing(text, scrubbed):
    assert Scrubber({Path("/data/me/out/barn"): "."}).text(text) == scrubbed


def test_a_deleted_result_is_never_left_out_in_silence(cli, packed, tmp_path):
    study = packed[0].parent
    aside = (study / "tracks/oracle/cbiou").rename(tmp_path / "aside")
    try:
        assert "cbiou is missing" in cli("artifact", study, "-o", tmp_path / "a.zip", fails=True)
    finally:
        aside.rename(study / "tracks/oracle/cbiou")
