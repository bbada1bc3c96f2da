"""boxmot's ReID weights, most of which lie on Google Drive."""

import pytest
import torch
from boxmot.reid.core.catalog import TRAINED_URLS

from faunabench.common.errors import InputError
from faunabench.tracking.cues.networks import read_weights

NAME = "osnet_x1_0_msmt17"


@pytest.fixture
def drive(server, tmp_path, monkeypatch):
    torch.save({"weight": torch.arange(3)}, tmp_path / "reid.pt")
    server.files[NAME] = (tmp_path / "reid.pt").read_bytes()
    monkeypatch.setitem(TRAINED_URLS, f"{NAME}.pt", f"{server.url}/uc?id={NAME}")
    monkeypatch.setattr(torch.hub, "get_dir", lambda: str(tmp_path / "hub"))
    return server


def test_they_are_downloaded_once(drive):
    for _ in range(2):
        assert read_weights(NAME).checkpoint["weight"].tolist() == [0, 1, 2]
    assert len(drive.asked_for(NAME)) == 1


def test_a_refusal_says_what_to_do_and_caches_nothing(drive, tmp_path):
    drive.faults[NAME] = [403]
    with pytest.raises(InputError, match=f"HTTP 403.*faunabench embedder {NAME}"):
        read_weights(NAME)
    assert not list(tmp_path.glob("hub/**/*.pt"))
