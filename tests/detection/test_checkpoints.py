"""Published weights cannot be shipped, so mmengine's own Runner saves stand-ins for them."""

import os
from pathlib import Path

import pytest
import torch
from stand_in import StandIn

from faunabench.common.errors import InputError
from faunabench.detection import catalog, checkpoints
from faunabench.detection.inference import Detector


def save_as_mmengine(model, folder):
    """With the message hub, the optimiser, the schedule and the moving average."""
    from mmengine.runner import Runner

    runner = Runner(
        model,
        str(folder),
        train_dataloader=torch.utils.data.DataLoader([0]),
        train_cfg={"by_epoch": True, "max_epochs": 1},
        optim_wrapper={"optimizer": {"type": "SGD", "lr": 0.1}},
        param_scheduler={"type": "MultiStepLR", "milestones": [1]},
        custom_hooks=[{"type": "EMAHook"}],
        log_level="ERROR",
        default_scope=None,
        experiment_name=folder.name,
    )
    runner.optim_wrapper = runner.build_optim_wrapper(runner.optim_wrapper)
    runner.param_schedulers = runner.build_param_scheduler(runner.param_schedulers)
    runner.call_hook("before_run")
    runner.message_hub.update_scalar("train/loss", 1.5)
    runner.message_hub.update_info("best_score", torch.tensor(0.8).numpy()[()])
    runner.save_checkpoint(str(folder), "stand-in.pth")
    return folder / "stand-in.pth"


@pytest.mark.parametrize("name", ["yolov8-s", "yolox-s"])
def test_the_authors_checkpoints_load_whole(name, stock, tmp_path):
    model = stock(name)
    path = save_as_mmengine(model, tmp_path)
    with pytest.raises(Exception, match="Unsupported global"):
        torch.load(path, weights_only=True)
    loaded = Detector.load(name, "cpu", {"init": path}).model.state_dict()
    saved = model.state_dict()
    outputs = [
        key for key in saved if key.endswith("weight") and ".conv." not in key and ".bn." not in key
    ]
    assert len(outputs) >= 6
    assert all(torch.equal(loaded[key], saved[key]) for key in outputs)
    with pytest.raises(InputError, match="carries no recipe; use --detector NAME --set init="):
        Detector.load(path, "cpu")


@pytest.mark.parametrize("name", ["yolov8-s", "yolox-s"])
def test_a_starting_point_may_differ_only_in_its_class_layers(name, stock):
    family = catalog.make_family(catalog.make_recipe(name, {}))
    model, coco = family.build(), stock(name, classes=80).state_dict()
    checkpoints.load_weights(model, coco, Path("coco.pth"), family.class_layers)
    afresh = [key for key, value in model.state_dict().items() if not torch.equal(value, coco[key])]
    assert len(afresh) == 6  # a weight and a bias on each of three levels

    first = next(iter(coco))
    for weights, class_layers, cause in [
        (coco, None, r"cls.* is shaped \[80, .*and 5 more keys"),
        (coco | {"neck.extra": coco[first]}, family.class_layers, "neck.extra is unexpected"),
        (dict(list(coco.items())[1:]), family.class_layers, f"{first} is missing"),
    ]:
        with pytest.raises(InputError, match=cause):
            checkpoints.load_weights(model, weights, Path("coco.pth"), class_layers)


def test_the_preprocessors_constants_are_no_weights(tmp_path):
    weights = {"data_preprocessor.mean": torch.zeros(3), "stem": torch.ones(1)}
    torch.save({"state_dict": weights}, tmp_path / "old.pth")
    assert list(checkpoints.read_weights(tmp_path / "old.pth")) == ["stem"]


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.makedirs, (str(tmp_path / "ran"),)

    torch.save({"state_dict": {}, "meta": MakesFolder()}, tmp_path / "code.pth")
    with pytest.raises(InputError, match=r"code.pth: holds os.makedirs, which could run code"):
        checkpoints.read(tmp_path / "code.pth")
    assert not (tmp_path / "ran").exists()


def test_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "best.pth"
    torch.save({"faunabench_version": 2}, path)
    with pytest.raises(InputError, match="has format version 2"):
        checkpoints.read(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="is damaged or no checkpoint"):
        checkpoints.read(path)


def test_only_a_whole_download_is_kept(cli, tmp_path, monkeypatch):
    source, target = tmp_path / "zoo.pth", tmp_path / "weights/coco.pth"
    torch.save({"state_dict": {"stem": torch.ones(1)}}, source)
    with StandIn() as server:
        url = f"{server.url}/raw/zoo.pth"
        monkeypatch.setattr("faunabench.cli.weights.starting_point_url", lambda name: url)
        server.files["zoo.pth"] = source.read_bytes()[:200]
        assert f"{url}: coco.pth: is damaged" in cli("weights", "yolox-s", "-o", target, fails=True)
        assert not target.parent.exists()
        server.files["zoo.pth"] = source.read_bytes()
        cli("weights", "yolox-s", "-o", target)
    assert target.read_bytes() == source.read_bytes()
