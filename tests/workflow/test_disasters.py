"""What clusters do to a study. Each test ends in the tables of an undisturbed run."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from miniature import serve_miniature

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("trained")]

SLURM = ("--profile", "slurm", "--max-threads=1")


def ask(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


class Run:
    """The `trained` study on Slurm, watched through its training's log."""

    def __init__(self, copy, trained, *options):
        self.copy, self.options, self.epoch = copy, options, 0
        copy.configure(**trained.study)
        copy.snakemake("--cores=1", "results/barn/training_images")
        self.start()

    def start(self):
        self.head = self.copy.start(*SLURM, *self.options)

    def log(self):
        try:
            return (self.copy.results / "logs/train/yolov8-tiny.log").read_text()
        except FileNotFoundError:
            return ""

    def until(self, condition):
        deadline = time.monotonic() + 600
        while not (found := condition()):
            assert self.head.poll() is None, self.copy.finish(self.head)
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.1)
        return found

    def until_training(self):
        """Until a job, which must have begun where the last one ended, has saved an epoch."""
        opening = (
            f"resumed after epoch ({self.epoch}|{self.epoch + 1})," if self.epoch else "device"
        )
        self.until(lambda: re.search(rf"{opening}.*\nepoch \d+/", self.log(), re.DOTALL))

    def signal(self, number):
        """Send it to the training, and note the last epoch that was saved."""
        for process in Path("/proc").glob("[0-9]*"):
            try:
                command = (process / "cmdline").read_text().split("\0")
                if command[2:4] == ["faunabench", "train"] and (process / "cwd").samefile(
                    self.copy.folder
                ):
                    os.kill(int(process.name), number)
            except OSError:
                continue
        time.sleep(0.3)
        self.epoch = int(re.findall(r"(?<!later\n)^epoch (\d+)/", self.log(), re.MULTILINE)[-1])

    def job(self, field="%i"):
        rows = ask("squeue", "-h", "-o", f"%Z|%k|{field}").splitlines()
        [row] = [row for row in rows if row.startswith(f"{self.copy.folder}|rule_train_")]
        return row.split("|")[2]


def test_one_training_survives_every_disaster_in_turn(copy, trained, slurm):
    copy.results.mkdir(parents=True)
    (state := slurm / "small/state").mkdir()
    (copy.results / "state").symlink_to(state)
    run = Run(copy, trained)
    run.until_training()
    assert (
        "another snakemake is working on it"
        in subprocess.run(run.head.args, cwd=copy.folder, capture_output=True, text=True).stderr
    )

    # It is cancelled.
    run.signal(signal.SIGSTOP)
    ask("scancel", run.job())
    run.until_training()

    # It hangs until its time is up.
    run.signal(signal.SIGSTOP)
    ask("scontrol", "update", f"JobId={(hung := run.job())}", "EndTime=now+2")
    run.until_training()
    assert "TIMEOUT" in ask("scontrol", "show", "job", hung)

    # The disk is full when it writes a checkpoint. Then the head is killed, and started again.
    with pytest.raises(OSError, match="No space"):
        (ballast := slurm / "small/ballast").write_bytes(bytes(2**26))
    run.until(lambda: "not saved: No space left on device" in run.log())
    run.signal(signal.SIGSTOP)
    orphan = run.job()
    run.head.kill()
    run.head.wait()
    ballast.unlink()
    run.start()
    run.until_training()
    assert "CANCELLED" in ask("scontrol", "show", "job", orphan)

    # Its node's daemon is killed. The training outlives the daemon, and Slurm starts it again.
    run.signal(signal.SIGSTOP)
    node = run.job("%N")
    os.kill(int((slurm / f"run/{node}.pid").read_text()), signal.SIGKILL)
    try:
        run.until(lambda: "waiting for it" in run.log())
        run.epoch, run.log = 0, lambda: "epoch 1/"
        run.signal(signal.SIGCONT)
        copy.finish(run.head)
    finally:
        subprocess.run(
            [Path(__file__).parents[2] / ".ci/slurm_cluster.sh", "start", slurm], check=True
        )
    assert copy.tables() == trained.tables()


def test_a_training_longer_than_the_partition_allows_finishes_without_a_retry(copy, trained, slurm):
    profile = copy.folder / "profiles/slurm/config.yaml"
    profile.write_text(
        profile.read_text().replace("# slurm_partition: cpu", "slurm_partition: brief")
    )
    run = Run(copy, trained, "--retries=0", "results/barn/models/yolov8-tiny/best.pth")
    run.until_training()
    job = run.job()
    run.signal(signal.SIGSTOP)  # which makes one step long, without burning a core
    run.until(lambda: int(run.job("%L").replace(":", "")) < 20)
    run.signal(signal.SIGCONT)
    copy.finish(run.head)
    assert "resumed after epoch" in run.log()
    assert "Restarts=0" not in ask("scontrol", "show", "job", job)
    copy.snakemake("--cores=2", "--max-threads=1")
    assert copy.tables() == trained.tables()


def test_two_studies_at_once_share_one_download(copy, second_copy, slurm, tmp_path):
    study = {"sequences": "download:pigtrack", "trackers": ["bytetrack"], "oracle": True}
    with serve_miniature(tmp_path / "host") as server:
        for each, folder in ((copy, "shared"), (second_copy, "alone")):
            downloads = {"catalogue": str(server.catalogue), "folder": str(tmp_path / folder)}
            each.override(downloads=downloads, studies={"barn": study, "shed": dict(study)})
        heads = [copy.start(name, *SLURM, log=f"{name}.log") for name in ("barn", "shed")]
        assert [head.wait(600) for head in heads] == [0, 0], (copy.folder / "shed.log").read_text()
        second_copy.snakemake("barn", "--cores=2")
    for name in ("barn", "shed"):
        copy.results = copy.folder / "results" / name
        assert copy.tables() == second_copy.tables() != {}
        assert "Nothing to be done" in copy.snakemake(name, *SLURM)
    # Tracking so little takes seconds, so none of it waited in the queue.
    assert "SLURM jobid" not in (copy.folder / "barn.log").read_text()
