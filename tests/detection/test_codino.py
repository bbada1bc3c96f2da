"""Co-DINO's parts against mmdet and arithmetic, in small configurations."""

import math
from contextlib import nullcontext

import numpy as np
import pytest
import torch

from faunabench.detection.catalog import make_family, make_recipe
from faunabench.detection.codino import family as codino
from faunabench.detection.family import Progress, Sample
from faunabench.detection.inference import Detector
from faunabench.detection.training.ranks import Ranks
from faunabench.detection.training.trainer import Trainer

# isort: split
import mmdet_peer
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData

from faunabench.detection.codino import auxiliary
from faunabench.detection.codino.losses import Term, Truth, average
from faunabench.detection.codino.queries import Predictions
from faunabench.detection.deformable import LookupPyramid, Pyramid

BOXES = np.array([[8, 6, 50, 40], [60, 20, 120, 66], [30, 44, 58, 70]], np.float32)


def tiny(**changes):
    torch.manual_seed(0)
    family = make_family(make_recipe("codino-tiny", {}) | changes)
    return family, family.build()


def scene(xyxy=BOXES, seed=0):
    return Sample(np.random.default_rng(seed).integers(0, 256, (72, 128, 3), np.uint8), xyxy)


def instances(xyxy):
    return InstanceData(bboxes=torch.tensor(xyxy), labels=torch.zeros(len(xyxy), dtype=torch.long))


def gradients(family, model, batch):
    torch.manual_seed(1)
    model.zero_grad()
    sum(family.loss(model, batch, None).values()).backward()
    return {name: weight.grad for name, weight in model.named_parameters()}


def test_detections_equal_those_of_mmdets_dino():
    family, model = tiny(
        width=256, heads=8, points=4, feedforward=2048, size=333, queries=40, max_boxes=30
    )
    mmdet_peer.disturb(model)
    frames = [scene(seed=seed).image for seed in range(2)]
    theirs = list(mmdet_peer.stock_dino(family.recipe, model, "cpu")(iter(frames)))
    ours = list(Detector(family, model, half=False, batch=2).detect(frames))
    assert all(len(rows) > 20 for rows in theirs)
    box_gap, score_gap = mmdet_peer.largest_gaps(theirs, ours)
    assert box_gap < 0.01
    assert score_gap < 1e-5


def test_lookup_equals_mmcvs_sampling_inside_and_outside_the_maps():
    torch.manual_seed(0)
    shapes = [(5, 7), (3, 2), (1, 1)]
    values = torch.randn(2, 42, 3, 4)
    positions = torch.rand(2, 50, 3, 3, 2, 2) * 3 - 1
    positions[:, :10] = positions[:, :10].round()  # exactly on the edges
    weights = torch.rand(2, 50, 3, 3, 2)
    torch.testing.assert_close(
        LookupPyramid(values, shapes).read(positions, weights),
        Pyramid(values, shapes).read(positions, weights),
    )


def test_soft_nms_lowers_a_score_by_the_overlap():
    class Fixed:
        def detect(self, images):
            boxes = torch.tensor(
                [[0.5, 0.5, 0.5, 0.5], [0.5, 0.5, 0.5, 0.45], [0.5, 0.5, 0.5, 0.3]]
            )
            return Predictions(torch.tensor([[[0.9, 0.8, 0.7]]]).logit(), boxes[None, None])

    family, images = tiny()[0], torch.zeros(1, 100, 200, 3)
    # The second box has an IoU of 0.9 with the first; the third stays under 0.8 with both.
    expected = torch.tensor(
        [[50, 25, 150, 75, 0.9], [50, 35, 150, 65, 0.7], [50, 27.5, 150, 72.5, 0.08]]
    )
    torch.testing.assert_close(family.predict(Fixed(), images, 0.001)[0], expected)
    torch.testing.assert_close(family.predict(Fixed(), images, 0.1)[0], expected[:2])


def test_query_losses_follow_from_the_geometry():
    truth = Truth(instances(np.float32([[0, 0, 50, 100]])), (100, 100))
    logits = torch.zeros(1, 2)
    boxes = torch.tensor([[[0.9, 0.9, 0.1, 0.1], [0.5, 0.5, 1, 1]]])  # the second has an IoU of 1/2
    matched = truth.match(logits, boxes)
    assert matched.tolist() == [[-1, 0]]
    terms = {
        name: float(term.total) for name, term in truth.terms("a", logits, boxes, matched).items()
    }
    # A score of 1/2 is just right for the second query, and 1/2 too high for the first.
    expected = {
        "a_class": math.log(2) / 2**2,
        "a_l1": 5 * (1 / 4 + 1 / 2),
        "a_giou": 2 * (1 - 1 / 2),
    }
    assert terms == pytest.approx(expected)


def test_a_batch_is_averaged_over_its_boxes():
    images = [{"l1": Term(torch.tensor(2.0), 1)}, {"l1": Term(torch.tensor(10.0), 3)}]
    assert average(images) == {"l1": (2 + 10) / (1 + 3)}


def test_atss_losses_equal_mmdets_own():
    _, model = tiny()
    head, sample = (
        model.bbox_head[0],
        DetDataSample(metainfo={"img_shape": (72, 128), "pad_shape": (72, 128)}),
    )
    sample.gt_instances = instances(BOXES)
    head.train_cfg.update(allowed_border=-1, pos_weight=-1)
    maps = [
        torch.randn(1, 64, math.ceil(9 / 2**level), math.ceil(16 / 2**level)) for level in range(6)
    ]
    with torch.no_grad():
        ours = average([auxiliary.one_stage(head, maps, sample)[0]])
        theirs = head.loss(maps, [sample])
    torch.testing.assert_close(list(ours.values()), [sum(levels) for levels in theirs.values()])


@pytest.mark.parametrize(
    ("available", "positive", "negative"), [(0, 0, 9), (4, 4, 5), (12, 12, 0), (30, 20, 0)]
)
def test_positive_queries_are_capped_and_topped_up(available, positive, negative):
    assigned = torch.cat([torch.arange(available), torch.full([40], -1)])
    drawn = auxiliary.Assignment(assigned[:, None].expand(-1, 4), assigned).draw(20)
    assert len(drawn.assigned[drawn.assigned >= 0].unique()) == positive
    assert len(drawn.assigned) == positive + negative
    assert torch.equal(drawn.xyxy[:, 0], drawn.assigned)


def test_true_boxes_do_not_leak_into_the_queries_that_detect(monkeypatch):
    family, model = tiny()
    for branch in model.query_head.reg_branches:
        torch.nn.init.normal_(branch[-1].weight, std=0.1)
    seen, match = [], Truth.match
    monkeypatch.setattr(Truth, "match", lambda *args: seen.append(args[1:]) or match(*args))
    with torch.no_grad():
        family.loss(model, [scene()], None)
        alone = model.detect(torch.tensor(scene().image[None]))
    torch.testing.assert_close(seen[-1], (alone.logits[:, 0], alone.boxes[:, 0]), atol=1e-4, rtol=0)


def test_every_weight_gets_a_gradient_with_or_without_recomputation():
    kept = gradients(*tiny(), [scene()])
    assert [name for name, gradient in kept.items() if gradient is None] == []
    torch.testing.assert_close(gradients(*tiny(recompute=True), [scene()]), kept)


@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize(
    "sample",
    [
        scene(BOXES[:0]),
        scene(np.tile(BOXES, (40, 1))),
        scene(np.float32([[0, 0, 128, 72], [5, 5, 5.01, 5.01]])),
        Sample(np.zeros((3, 64, 3), np.uint8), np.float32([[1, 1, 9, 2]])),
    ],
    ids=["no box", "more boxes than queries", "extreme boxes", "a sliver"],
)
def test_awkward_images_train_and_detect(sample, half):
    family, model = tiny()
    trainer = Trainer(model, family.loss, family.optimizer, Ranks(torch.device("cpu")), amp=half)
    assert np.isfinite(sum(trainer.step([sample], None).values()))
    assert all(weight.isfinite().all() for weight in model.parameters())
    with torch.autocast("cpu", enabled=half), torch.inference_mode():
        (rows,) = family.predict(model.eval(), torch.tensor(sample.image[None]), 0)
    assert len(rows) and rows.isfinite().all() and rows.dtype == torch.float32


def test_inference_keeps_to_the_models_device(monkeypatch):
    """Like a GPU, the meta device refuses tensors that were left on the CPU."""
    model = tiny()[1].to("meta").eval()
    monkeypatch.setattr(torch, "autocast", lambda *args, **kwargs: nullcontext())  # it has none
    with torch.inference_mode():
        found = model.detect(torch.zeros(2, 72, 128, 3, dtype=torch.uint8, device="meta"))
    assert found.boxes.shape == (3, 2, 100, 4)


def test_augmentation_follows_the_recipe_and_keeps_boxes_on_their_pixels():
    family = make_family(make_recipe("codino", {}))
    image = np.zeros((360, 640, 3), np.uint8)
    image[100:200, 40:300] = 255
    samples, rng = [Sample(image, np.float32([[40, 100, 300, 200]]))], np.random.default_rng(0)
    sides, cropped = set(), 0
    for _ in range(200):
        pixels, xyxy = family.augment(samples, 0, None, rng)
        sides.add(max(pixels.shape))
        cropped += abs(pixels.shape[1] / pixels.shape[0] - 16 / 9) > 0.01 or pixels.mean() > 29.5
        rows, columns = (np.flatnonzero(pixels[..., 0].max(axis) > 127) for axis in (1, 0))
        if len(rows):
            assert xyxy[0] == pytest.approx(
                [columns[0], rows[0], columns[-1] + 1, rows[-1] + 1], abs=3
            )
    assert sides == set(range(480, 1441, 32))
    assert 40 < cropped < 120  # a crop of a 400 px image is nearly all of it
    assert samples[0].xyxy.tolist() == [[40, 100, 300, 200]]


def test_a_crop_drops_the_boxes_outside_it():
    sample = Sample(np.zeros((10, 1000, 3), np.uint8), np.float32([[0, 0, 1, 9], [0, 2, 1000, 8]]))
    cropped = codino._crop(sample, [10, 10], np.random.default_rng(0))
    assert cropped.xyxy.tolist() == [[0, 2, 10, 8]]


def test_the_published_rates():
    family, model = make_family(make_recipe("codino", {})), tiny()[1]
    optimizer = family.optimizer(model)
    heads, backbone = optimizer.param_groups
    assert list(map(id, backbone["params"])) == list(map(id, model.backbone.parameters()))
    assert heads["weight_decay"] == backbone["weight_decay"] == 1e-4
    for step, rate in [(0, 2.5e-5), (899, 2.5e-5), (900, 2.5e-6)]:
        family.schedule(optimizer, Progress(step, steps_per_epoch=10, epochs=100))
        assert [heads["lr"], backbone["lr"]] == pytest.approx([rate, rate / 10])
