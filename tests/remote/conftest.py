import pytest
import yaml
from miniature import serve_miniature, zipped


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that the client would have waited."""
    monkeypatch.setattr("faunabench.data.remote.transfer.sleep", (seconds := []).append)
    return seconds


@pytest.fixture
def server(tmp_path):
    weights = tmp_path / "trained.pth"
    weights.write_bytes(zipped({"archive/data.pkl": bytes(range(256)) * 4096}))
    with serve_miniature(tmp_path, {"yolox-s": weights}) as stand_in:
        yield stand_in


@pytest.fixture
def fetch(cli, server, tmp_path):
    """Fetch into tmp_path/out/NAME. Returns that path, or the error line if `fails`."""

    def run(name, *options, fails=False):
        output = tmp_path / "out" / name
        common = ["--archives", tmp_path / "archives", "--catalogue", server.catalogue]
        error = cli("fetch", name, "-o", output, *common, *options, fails=fails)
        return error if fails else output

    return run


@pytest.fixture
def edit_catalogue(server):
    def edit(change):
        content = yaml.safe_load(server.catalogue.read_text())
        change(content["entries"])
        server.catalogue.write_text(yaml.safe_dump(content))

    return edit
