import pytest

from faunabench.cli.main import main


@pytest.fixture(scope="session")
def crossing(tmp_path_factory):
    """Three short simulated videos."""
    folder = tmp_path_factory.mktemp("crossing")
    size = ["--videos", "3", "--frames", "12", "--animals", "4"]
    assert main(["simulate", "--scene", "crossing", *size, "-o", str(folder)]) == 0
    return folder
