import shutil

import pytest
from miniature import serve_miniature

from faunabench.common.slurm import seconds


@pytest.fixture
def doctor(copy, cli, monkeypatch):
    monkeypatch.chdir(copy.folder)
    return lambda *more, fails=True: cli(
        "doctor", *more, "--configfile=my.yaml", fails=fails, everything=True
    )


def test_durations():
    assert [seconds(each) for each in ("2-00:00:00", "1:00:00", "0:59", "infinite")] == [
        172800,
        3600,
        59,
        None,
    ]


def test_without_slurm_room_or_network(doctor, copy, tmp_path, monkeypatch):
    study = {"sequences": "download:pigtrack", "trackers": ["cbiou"], "oracle": True}
    monkeypatch.setenv("PATH", str(tmp_path))
    with serve_miniature(tmp_path / "host") as server:
        copy.override(downloads={"catalogue": str(server.catalogue)}, studies={"barn": study})
        output = doctor("barn")
    assert "FAIL  Slurm: sbatch is not in PATH" in output and "ok    disk" in output
    assert f"ok    network: {server.url} can be reached" in output
    usage = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    output = doctor("barn")
    assert "FAIL  disk: 0 GB are free" in output and f"{server.url} does not answer" in output


@pytest.mark.long
@pytest.mark.parametrize(
    "old, new, advice",
    [
        ("", "", None),
        (
            "# slurm_account: research",
            "slurm_account: lab",
            "slurm_account in profiles/slurm/config.yaml to one of",
        ),
        ("# slurm_partition: cpu", "slurm_partition: long", "no partition long"),
        ("gpu:a100 #", "gpu:h100 #", "gpu_gres in profiles/slurm/config.yaml to gpu:a100"),
        ("ranks_per_node: 4", "ranks_per_node: 8", "training yolov8-tiny is refused"),
    ],
)
def test_on_a_cluster(doctor, copy, slurm, old, new, advice):
    size = {"videos": 2, "frames": 2, "animals": 2}
    copy.configure(
        simulate=size, detectors=["yolov8-tiny"], device="cuda", geometry={"ranks_per_node": 4}
    )
    for file in (copy.folder / "profiles/slurm/config.yaml", copy.folder / "my.yaml"):
        file.write_text(file.read_text().replace(old, new))
    output = doctor(fails=bool(advice))
    assert advice in output if advice else output.count("ok  ") == 8
