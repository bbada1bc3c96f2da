import argparse
import copy
import os

import numpy as np
import pytest
import torch
import torchvision

from faunabench.common.errors import InputError
from faunabench.detection.family import Progress
from faunabench.detection.training.ranks import Ranks
from faunabench.endtoend.clips import Frame
from faunabench.endtoend.detr.backbone import ResNet
from faunabench.endtoend.detr.losses import detection_losses, match
from faunabench.endtoend.families import FAMILIES, load_model, load_starting_point
from faunabench.endtoend.motip.network import Tokens
from faunabench.endtoend.recipes import make_recipe
from faunabench.endtoend.training import make_trainer, schedule

CPU = Ranks(torch.device("cpu"))


def build(name, **overrides):
    torch.manual_seed(0)
    recipe = make_recipe(name, overrides)
    return FAMILIES[recipe["family"]].build(recipe)


def clip(frames=2, animals=2, seed=0):
    rng = np.random.default_rng(seed)
    xyxy = np.array([[5.0, 5, 30, 25], [40, 20, 70, 50]])[:animals]
    proposals = np.column_stack([xyxy, np.full(animals, 0.9)])
    image = rng.integers(0, 255, (60, 80, 3), np.uint8)
    return [Frame(image, xyxy + time, np.arange(animals), proposals) for time in range(frames)]


# The counts of the authors' implementations.
@pytest.mark.parametrize("name, count", [("motrv2", 41_875_718), ("motip", 59_142_624)])
def test_a_full_model_has_the_published_size_and_takes_a_step(name, count):
    model = build(name)
    assert sum(weight.numel() for weight in model.parameters()) == count
    for key, weight in model.state_dict().items():
        if "class_embed" in key and "bias" in key:
            weight.fill_(3)  # MOTRv2 updates only the queries that are sure of their animal
    before = copy.deepcopy(model.state_dict())
    make_trainer(model, model.recipe, CPU).step([clip()])
    moved = {key for key, value in model.state_dict().items() if not value.equal(before[key])}
    prefix = "detr." * (name == "motip")
    for key in ("backbone.0.body.layer2.0.conv1.weight", "input_proj.3.0.weight"):
        assert prefix + key in moved
    assert f"{prefix}transformer.decoder.bbox_embed.5.layers.2.bias" in moved
    assert any(key.startswith(("track_embed", "seq_decoder")) for key in moved)
    assert not any("body.layer1" in key or ".bn" in key for key in moved)


def test_the_backbone_is_torchvisions_fused_or_not():
    theirs = torchvision.models.resnet50().eval()
    for norm in theirs.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.running_var.uniform_(1, 3)
            norm.running_mean.normal_(0, 0.1)
    ours = ResNet(make_recipe("motrv2", {})).eval()
    ours.load_state_dict({k: v for k, v in theirs.state_dict().items() if k[:3] != "fc."})
    images = torch.randn(1, 3, 70, 90)
    with torch.no_grad():
        expected = torch.nn.Sequential(*list(theirs.children())[:-2])(images)
        assert [each.size(1) for each in ours(images)] == [512, 1024, 2048]
        torch.testing.assert_close(ours(images)[-1], expected, atol=1e-4, rtol=1e-4)
        ours.fuse()
        torch.testing.assert_close(ours(images)[-1], expected, atol=1e-4, rtol=1e-4)


def test_losses_by_arithmetic():
    truth = torch.tensor([[0.5, 0.5, 0.2, 0.2]])
    boxes = torch.tensor([[[0.1, 0.1, 0.1, 0.1], [0.6, 0.5, 0.2, 0.2]]])
    logits = torch.zeros(1, 2)
    matches = match(logits, boxes, truth)
    assert matches.tolist() == [[-1, 0]]
    losses = {k: float(v) for k, v in detection_losses(logits, boxes, truth, matches).items()}
    # Both scores are a half; the box is off by half its width, so its IoU is a third.
    expected = {"class": 2 * (0.25 + 0.75) * 0.25 * np.log(2), "l1": 5 * 0.1, "giou": 2 * 2 / 3}
    assert losses == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["motrv2-tiny", "motip-tiny", "motip-tiny-detector"])
def test_frames_without_animals_are_learnt_from(name):
    model = build(name)
    trainer = make_trainer(model, model.recipe, CPU)
    assert trainer.step([clip(animals=0)])["l1"] == 0
    assert trainer.step([clip(1) + clip(1, animals=0) + clip(1)])["l1"] > 0


def test_pieces_give_the_mean_of_their_losses():
    model, clips = build("motip-tiny-detector", lr=0), [clip(1, seed=seed) for seed in range(2)]
    trainer = make_trainer(model, model.recipe | {"piece": 1}, CPU)
    each = [trainer.step([one])["giou"] for one in clips]
    assert trainer.step(clips)["giou"] == pytest.approx(np.mean(each))


def test_a_token_sees_only_earlier_frames():
    decoder = build("motip-tiny").seq_decoder.id_decoder
    history = Tokens(torch.randn(3, 64), torch.tensor([4, 7, 9]), torch.tensor([0, 1, 2]))
    current = Tokens(torch.randn(2, 64), torch.tensor([-1, -1]), torch.tensor([1, 3]))
    alone = decoder(history.select(torch.tensor([0])), current.select(torch.tensor([0])))
    torch.testing.assert_close(decoder(history, current)[:1], alone, atol=1e-4, rtol=1e-4)


def test_the_rates_are_the_published_ones():
    def rates(name, epoch, step=99):
        model = build(f"{name}-tiny")
        recipe = make_recipe(name, {})
        optimizer = make_trainer(model, recipe, CPU).optimizer
        schedule(recipe, optimizer, Progress(100 * epoch + step, 100, recipe["epochs"]))
        return pytest.approx([group["lr"] for group in optimizer.param_groups])

    assert rates("motrv2", 9) == [2e-4, 2e-5, 2e-5]
    assert rates("motrv2", 10) == [2e-5, 2e-6, 2e-6]
    assert rates("motip", 0, step=49) == [5e-5, 5e-6, 2.5e-6]
    assert rates("motip", 13) == [1e-5, 1e-6, 5e-7]
    assert rates("motip", 14) == [1e-6, 1e-7, 5e-8]


def test_slips_are_off_but_for_the_preset():
    for slip in ("test_images", "stale_matches"):
        assert not make_recipe("motip", {})[slip] and make_recipe("motip", {}, "pigbench")[slip]


def test_the_authors_layout_loads_strictly(tmp_path):
    weights, path = build("motrv2-tiny").state_dict(), tmp_path / "theirs.pth"
    torch.save({"model": weights, "args": argparse.Namespace(lr=1)}, path)
    assert load_model("motrv2-tiny", path).position.weight.equal(weights["position.weight"])
    del weights["track_embed.norm_feat.bias"]
    torch.save({"model": weights}, path)
    with pytest.raises(InputError, match=r"track_embed\.norm_feat\.bias is missing"):
        load_model("motrv2-tiny", path)


def test_a_file_that_would_run_code_is_refused(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": {}, "cfg": Trap()}, tmp_path / "trap.pth")
    with pytest.raises(InputError, match="could run code"):
        load_model("motip", tmp_path / "trap.pth")
    assert not (tmp_path / "ran").exists()


def test_motip_starts_from_a_detector_whose_person_is_the_animal(tmp_path):
    weights = build("motip-tiny-detector").state_dict()
    for layer in range(2):
        weights[f"class_embed.{layer}.weight"] = torch.randn(91, 64)
        weights[f"class_embed.{layer}.bias"] = torch.arange(91.0)
    torch.save({"model": weights}, tmp_path / "coco.pth")
    load_starting_point(model := build("motip-tiny"), tmp_path / "coco.pth")
    assert model.detr.class_embed[1].bias.tolist() == [1]
    assert model.detr.class_embed[1].weight[0].equal(weights["class_embed.1.weight"][1])
