"""Appearance models: finding their weights, and building timm's or boxmot's network on them."""

import logging
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import safetensors.torch
import timm
import torch
lazy from boxmot.reid.backends.pytorch_backend import PyTorchBackend
lazy from boxmot.reid.core.catalog import TRAINED_URLS
lazy from boxmot.utils import logger

from faunabench.common.errors import InputError, unknown
from faunabench.common.files import staged_file
from faunabench.common.optional import has_boxmot, require_boxmot
lazy from faunabench.data.remote.transfer import download

VERSION = 1
VERSION_KEY = "faunabench_embedder"
TIMM_SIDE = 128  # pixels, for a network that takes any size


@dataclass(frozen=True)
class Weights:
    name: str  # it names the architecture, as in resnet18.a1_in1k or osnet_x1_0_msmt17
    checkpoint: dict[str, Any]
    source: str


@dataclass(frozen=True)
class Network:
    module: torch.nn.Module
    resize: Callable[[np.ndarray], np.ndarray]  # a BGR crop -> the network's input size
    mean: list[float]  # of RGB values from 0 to 1
    std: list[float]


def read_weights(model: str) -> Weights:
    """Read a file, or download a model by name into the library's cache."""
    path = Path(model)
    if path.is_file():
        return _read_file(path)
    name = model.removeprefix("timm/").removesuffix(".pt")
    from_boxmot = [Path(file).stem for file in TRAINED_URLS] if has_boxmot() else []
    from_timm = timm.list_pretrained()
    if name not in from_boxmot + from_timm and not timm.models.is_model_pretrained(name):
        if path.suffix in (".pt", ".pth", ".safetensors") or len(path.parts) > 1:
            raise InputError(f"{path}: no such file")
        require_boxmot(f"{name} is none of timm's models, so it")
        nearby = [known for known in from_timm if known[:4] == name[:4]]
        raise unknown("appearance model", name, from_boxmot + nearby)
    try:
        checkpoint = _download_boxmot(name) if name in from_boxmot else _download_timm(name)
    except Exception as error:  # the hub's client has errors of its own
        cause = error if isinstance(error, InputError) else type(error).__name__
        raise InputError(
            f"{name}: cannot be downloaded ({cause}); where there is a network, "
            f"run `faunabench embedder {name} -o FILE`, and give FILE to `embed --model`"
        ) from None
    return Weights(name, checkpoint, source=model)


def save_weights(weights: Weights, path: Path) -> None:
    content = {VERSION_KEY: VERSION, "name": weights.name, "checkpoint": weights.checkpoint}
    with staged_file(path) as scratch:
        torch.save(content, scratch)


def build_network(weights: Weights) -> Network:
    build = _timm_network if timm.is_model(weights.name) else _boxmot_network
    try:
        return build(weights)
    except KeyError:
        raise InputError(
            f"{weights.source}: name the file after its architecture, "
            "as in resnet18.pth or osnet_x1_0_pigs.pt"
        ) from None
    except RuntimeError:
        raise InputError(f"{weights.source}: the weights do not fit {weights.name}") from None


def _download_timm(name: str) -> dict[str, Any]:
    return timm.create_model(name, pretrained=True, num_classes=0).state_dict()


def _download_boxmot(name: str) -> dict[str, Any]:
    path = Path(torch.hub.get_dir(), "checkpoints", f"{name}.pt")
    if not path.exists():
        with staged_file(path) as scratch:  # boxmot's own downloader needs a gdown below 6
            download(TRAINED_URLS[path.name], scratch, verify=_load)
    return _load(path)


def _read_file(path: Path) -> Weights:
    content = _load(path)
    if VERSION_KEY not in content:
        return Weights(path.stem, content, str(path))
    if content[VERSION_KEY] != VERSION:
        raise InputError(f"{path}: embedder version {content[VERSION_KEY]} is unknown")
    return Weights(content["name"], content["checkpoint"], str(path))


def _load(path: Path) -> dict[str, Any]:
    """Read tensors and plain values. Training tools also store their scores as NumPy scalars."""
    scalar = np.float64().__reduce__()[0]
    allowed: list[Any] = [scalar, (scalar, "numpy.core.multiarray.scalar"), np.dtype]
    allowed += [np.dtypes.Float32DType, np.dtypes.Float64DType]
    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        with torch.serialization.safe_globals(allowed):
            return dict(torch.load(path, map_location="cpu", weights_only=True))
    except OSError:
        raise
    except Exception:  # a damaged file can raise nearly anything
        raise InputError(f"{path}: not weights that can be read without running code") from None


def _timm_network(weights: Weights) -> Network:
    module: Any = timm.create_model(weights.name, num_classes=0)
    state = weights.checkpoint.get("state_dict", weights.checkpoint)
    state = timm.models.clean_state_dict(state)
    keys = module.load_state_dict(state, strict=False)
    config = module.pretrained_cfg
    if keys.missing_keys or not all(
        key.startswith(config["classifier"]) for key in keys.unexpected_keys
    ):
        raise RuntimeError(keys)
    fixed = config.get("fixed_input_size")
    height, width = config["input_size"][1:] if fixed else (TIMM_SIDE, TIMM_SIDE)
    return Network(
        module, partial(cv2.resize, dsize=(width, height)), config["mean"], config["std"]
    )


def _boxmot_network(weights: Weights) -> Network:
    require_boxmot(f"{weights.name} is none of timm's models, so it")

    logger.setLevel(logging.WARNING)
    # boxmot would run any code in the file, so it gets a copy of what we read safely.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{Path(weights.name).name}.pt")
        torch.save(weights.checkpoint, path)
        preprocess = weights.checkpoint.get("preprocess")
        backend = PyTorchBackend(path, torch.device("cpu"), half=False, preprocess=preprocess)
    return Network(
        backend.model,
        partial(backend.preprocess_fn, target_shape=backend.input_shape),
        backend.mean_array.flatten().tolist(),
        backend.std_array.flatten().tolist(),
    )
