"""The cache of compiled code, used by real processes on a small package of their own."""

import os
import subprocess
import sys

import pytest

SOURCES = {
    "constants.py": "FACTOR = 2\n",
    "parts.py": """
from faunabench.common.compiled import part
from .constants import FACTOR

@part
def scaled(x):
    return FACTOR * x
""",
    "entry.py": """
from faunabench.common.compiled import kernel
from toy.parts import scaled

@kernel
def entry(x):
    return scaled(x) + 1
""",
}
PROGRAM = """
from numba.core.event import install_recorder
from toy.entry import entry
{}
with install_recorder("numba:compile") as events:
    print(entry(10), "compiled" if events.buffer else "loaded")
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "toy").mkdir()
    for name, text in SOURCES.items():
        (tmp_path / "toy" / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return tmp_path / "toy"


def start(before_call="", **variables):
    line = [sys.executable, "-B", "-c", PROGRAM.format(before_call)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=os.environ | variables)


def run(before_call="", **variables):
    return start(before_call, **variables).communicate(timeout=300)[0].strip()


def test_jobs_that_start_together_leave_one_good_file(toy):
    jobs = [start() for _ in range(4)]
    assert [job.communicate(timeout=300)[0].split()[0] for job in jobs] == ["21"] * 4
    assert len(list((toy / "__pycache__").iterdir())) == 1
    assert run() == "21 loaded"


def test_an_edit_two_imports_away_is_noticed_even_if_made_while_a_job_runs(toy):
    assert run("open('toy/constants.py', 'w').write('FACTOR = 3')") == "21 compiled"
    assert run() == "31 compiled"
    assert run() == "31 loaded"


def test_a_damaged_file_is_replaced(toy):
    run()
    [file] = (toy / "__pycache__").iterdir()
    file.write_bytes(file.read_bytes()[:-100])
    assert run() == "21 compiled"
    assert run() == "21 loaded"


def test_another_kind_of_cpu_gets_a_file_of_its_own(toy):
    run()
    assert run(NUMBA_CPU_NAME="generic") == "21 compiled"
    assert run() == "21 loaded"


def test_where_the_package_cannot_be_written_the_home_folder_serves_or_else_nothing(toy, tmp_path):
    (toy / "__pycache__").touch()  # unlike permissions, a file in the way stops root too
    assert run() == "21 compiled"
    assert run() == "21 loaded"
    assert len(list((tmp_path / "home/faunabench").iterdir())) == 1
    assert run(XDG_CACHE_HOME=str(toy / "entry.py")) == "21 compiled"


def test_declarations_import_without_numba():
    program = "import sys, faunabench.tracking.methods; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
