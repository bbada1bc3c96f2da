import subprocess
import sys


def test_help_imports_no_heavy_library():
    script = (
        "import importlib, sys; from faunabench.cli.main import COMMANDS;"
        "[importlib.import_module('faunabench.cli.' + name) for name in COMMANDS];"
        "import faunabench.study.jobs, faunabench.study.project; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert not {"torch", "numba", "pandas"} & set(loaded.split())
