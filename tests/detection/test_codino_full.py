"""The Swin-L model: its size, its keys and checkpoints, and a training step."""

import csv
import re

import pytest
import torch

from faunabench.common.errors import InputError
from faunabench.detection import checkpoints
from faunabench.detection.catalog import make_family, make_recipe


def expand(pattern):
    """Brace expansion, as in a shell."""
    found = re.search(r"\{([^{}]*)\}", pattern)
    if not found:
        return {pattern}
    first, dots, last = found[1].partition("..")
    options = range(int(first), int(last) + 1) if dots else found[1].split(",")
    before, after = pattern[: found.start()], pattern[found.end() :]
    return {key for option in options for key in expand(f"{before}{option}{after}")}


BLOCKS = "backbone.stages.{{0,1,3}.blocks.{0,1},2.blocks.{0..17}}"
TRANSFORMER = "query_head.transformer"
DEFORMABLE = "{sampling_offsets,attention_weights,value_proj,output_proj}"
WITH_BIAS = [
    "backbone.{patch_embed.{projection,norm},stages.{0..2}.downsample.norm,norm{0..3}}",
    BLOCKS + ".{norm1,norm2,attn.w_msa.{qkv,proj},ffn.layers.{0.0,1}}",
    "neck.{convs.{0..3},extra_convs.0}.gn",
    "query_head.{cls_branches.{0..6},reg_branches.{0..6}.{0,2,4},downsample.{0,1}}",
    TRANSFORMER + ".{enc_output{,_norm},aux_pos_trans{,_norm}.{0,1}}",
    TRANSFORMER + ".{encoder,decoder}.layers.{0..5}.{ffns.0.layers.{0.0,1},norms.{0,1}}",
    TRANSFORMER + ".encoder.layers.{0..5}.attentions.0." + DEFORMABLE,
    TRANSFORMER + ".decoder.layers.{0..5}.attentions.1." + DEFORMABLE,
    TRANSFORMER + ".decoder.layers.{0..5}.{attentions.0.attn.out_proj,norms.2}",
    TRANSFORMER + ".decoder.{ref_point_head.{0,2},norm}",
    "rpn_head.rpn_{conv,cls,reg}",
    "roi_head.0.bbox_head.{shared_fcs.{0,1},fc_cls,fc_reg}",
    "bbox_head.0.{{cls,reg}_convs.0.gn,atss_{cls,reg,centerness}}",
]
PUBLISHED_KEYS = [
    *(layer + ".{weight,bias}" for layer in WITH_BIAS),
    BLOCKS + ".attn.w_msa.relative_position_{bias_table,index}",
    "backbone.stages.{0..2}.downsample.reduction.weight",
    "neck.{convs.{0..3},extra_convs.0}.conv.weight",
    "query_head.dn_generator.label_embedding.weight",
    TRANSFORMER + ".{level_embeds,query_embed.weight}",
    TRANSFORMER + ".decoder.layers.{0..5}.attentions.0.attn.in_proj_{weight,bias}",
    "bbox_head.0.{{cls,reg}_convs.0.conv.weight,scales.{0..5}.scale}",
]
COCO_ROWS = {  # the layers that grow with COCO's 80 classes
    "query_head.cls_branches.{0..6}.{weight,bias}": 80,
    "query_head.dn_generator.label_embedding.weight": 80,
    "roi_head.0.bbox_head.fc_cls.{weight,bias}": 81,
    "roi_head.0.bbox_head.fc_reg.{weight,bias}": 320,
    "bbox_head.0.atss_cls.{weight,bias}": 80,
}


@pytest.fixture(scope="module")
def family():
    return make_family(make_recipe("codino", {}))


@pytest.fixture(scope="module")
def model(family):
    return family.build()


@pytest.fixture
def published(model):
    """A stand-in for the authors' weights: the published keys, each with a number of its own."""
    own, keys = model.state_dict(), sorted(set().union(*map(expand, PUBLISHED_KEYS)))
    return {key: own[key].new_tensor(n).expand_as(own[key]) for n, key in enumerate(keys)}


def test_parameter_counts_are_the_published_ones(model):
    counts = {
        name: sum(map(torch.numel, part.parameters())) for name, part in model.named_children()
    }
    assert counts == {
        "backbone": 195_201_204,
        "neck": 4_278_784,
        "query_head": 19_544_483,
        "rpn_head": 601_645,
        "roi_head": 13_901_830,
        "bbox_head": 1_194_508,
    }
    assert sum(map(torch.numel, model.parameters())) == 234_722_454


def test_the_authors_checkpoint_loads_whole(model, published, tmp_path):
    path = tmp_path / "codino_swin.pth"
    torch.save({"meta": {"epoch": 100}, "state_dict": published}, path)
    checkpoints.load_weights(model, checkpoints.read_weights(path), path)
    assert all(torch.equal(value, published[key]) for key, value in model.state_dict().items())
    del published["rpn_head.rpn_reg.bias"]
    with pytest.raises(InputError, match=r"rpn_head\.rpn_reg\.bias is missing"):
        checkpoints.load_weights(model, published, path)


def test_only_the_class_layers_of_the_coco_weights_start_afresh(family, model, published, tmp_path):
    wider = {
        key: torch.full((rows, *published[key].shape[1:]), -1.0)
        for pattern, rows in COCO_ROWS.items()
        for key in expand(pattern)
    }
    assert {key for key in published if re.search(family.class_layers, key)} == set(wider)
    coco, path = published | wider, tmp_path / "coco.pth"
    checkpoints.load_weights(model, coco, path, family.class_layers)
    afresh = {key for key, value in model.state_dict().items() if not torch.equal(value, coco[key])}
    assert afresh == set(wider)
    with pytest.raises(InputError, match=r"is shaped \[80\], not \[1\], and 20 more keys"):
        checkpoints.load_weights(model, coco, path)


@pytest.mark.long
def test_a_training_step_moves_every_part(cli, family, make_scenes, tmp_path):
    settings = [f"--set={each}" for each in ("init=none", "epochs=1", "batch=1", "size=128")]
    dataset = make_scenes(train=1, val=1)
    cli("train", dataset, "--detector=codino", *settings, "--device=cpu", "-o", tmp_path)
    with (tmp_path / "curves.csv").open() as file:
        (row,) = csv.DictReader(file)
    losses = [float(row[name]) for name in row if re.search("_(class|l1|giou|centreness)$", name)]
    assert len(losses) == 22
    assert min(losses) > 0

    torch.manual_seed(0)
    after = checkpoints.read_weights(tmp_path / "best.pth")
    for name, part in family.build().named_children():
        moved = max(
            (after[key] - value).abs().max()
            for key, value in part.state_dict(prefix=f"{name}.").items()
        )
        # AdamW's first step moves a weight by the learning rate.
        assert moved == pytest.approx(2.5e-6 if name == "backbone" else 2.5e-5, rel=0.1)
    (tmp_path / "best.pth").unlink()  # 900 MB
