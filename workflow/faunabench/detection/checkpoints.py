"""Our checkpoints and published ones, read without running any code from them."""

import io
import logging
import os
import pickle
import re
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from faunabench.common.errors import InputError
from faunabench.common.files import staged_file
from faunabench.detection.recipe import PUBLISHED_STARTS
lazy from faunabench.data.remote import transfer

log = logging.getLogger(__name__)

VERSION = 1


class _Ignored:
    """Stands in for the objects that others save beside the weights, and does nothing."""

    def __init__(self, *args: Any) -> None: ...

    def __setstate__(self, state: Any) -> None: ...


# mmengine saves its logs as HistoryBuffers, which hold numpy arrays and look up their own methods.
_BESIDE_WEIGHTS = [
    "mmengine.logging.history_buffer.HistoryBuffer",
    *(
        f"mmengine.logging.history_buffer.HistoryBuffer.{f}"
        for f in ("min", "max", "mean", "current")
    ),
    *(
        f"numpy.{core}.multiarray.{f}"
        for core in ("core", "_core")
        for f in ("_reconstruct", "scalar")
    ),
    "numpy.ndarray",
    "numpy.dtype",
    "builtins.getattr",
    "argparse.Namespace",  # DETR's training arguments
]
# PigBench's MOTRv2 saves its config as a Munch, which is filled like a dict.
_STAND_INS = [(OrderedDict, "munch.Munch"), *((_Ignored, name) for name in _BESIDE_WEIGHTS)]


def write(path: Path, content: Mapping[str, Any]) -> None:
    """Through memory, since torch reports a full disk as a fault of its own."""
    torch.save({"faunabench_version": VERSION, **content}, buffer := io.BytesIO())
    with staged_file(path) as scratch, scratch.open("wb") as file:
        file.write(buffer.getbuffer())
        file.flush()
        os.fsync(file.fileno())  # or a node that dies could leave the new name on half a file


def read(path: Path) -> dict[str, Any]:
    """The content of one of our files, or of a foreign one, which has no `faunabench_version`."""
    with path.open("rb") as file:
        try:
            with torch.serialization.safe_globals(list(_STAND_INS)):
                content = torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:  # a damaged file fails in many ways
            named = isinstance(error, pickle.UnpicklingError) and re.search(
                r"GLOBAL (\S+)", str(error)
            )
            cause = (
                f"holds {named[1]}, which could run code"
                if named
                else "is damaged or no checkpoint"
            )
            raise InputError(f"{path}: {cause}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: holds no weights")
    if (version := content.get("faunabench_version", VERSION)) != VERSION:
        raise InputError(f"{path}: has format version {version}, but this release reads {VERSION}")
    return content


def read_weights(path: Path) -> dict[str, Tensor]:
    return weights_in(read(path), path)


def weights_in(content: Mapping[str, Any], path: Path) -> dict[str, Tensor]:
    weights = content.get("state_dict", content.get("model", content))
    if not isinstance(weights, dict) or not all(map(torch.is_tensor, weights.values())):
        raise InputError(f"{path}: holds no weights under state_dict")
    # Some of OpenMMLab's files also hold these constants of the input's scaling.
    constants = ("data_preprocessor.mean", "data_preprocessor.std")
    return {key: value for key, value in weights.items() if key not in constants}


def load_weights(
    model: nn.Module, weights: Mapping[str, Tensor], path: Path, class_layers: str | None = None
) -> None:
    """Load every key. Only those that match `class_layers` may be absent, extra or misshapen."""
    own = model.state_dict()
    faults = {key: "missing" for key in own if key not in weights}
    for key, value in weights.items():
        if key not in own:
            faults[key] = "unexpected"
        elif value.shape != own[key].shape:
            faults[key] = f"shaped {list(value.shape)}, not {list(own[key].shape)}"
    errors = [key for key in faults if not (class_layers and re.search(class_layers, key))]
    if errors:
        others = f", and {len(errors) - 1} more keys do not fit" if errors[1:] else ""
        raise InputError(f"{path}: {errors[0]} is {faults[errors[0]]}{others}")
    if faults:
        log.info("%s: %d keys of the class layers start afresh", path, len(faults))
    model.load_state_dict(own | {key: weights[key] for key in own if key not in faults})


def starting_point(init: str, url: str | None) -> Path | None:
    """The file that `init` names. Published weights go once from `url` into torch's cache."""
    if init.lower() == "none":
        return None
    if not (url and init in PUBLISHED_STARTS):
        return Path(init)
    path = Path(torch.hub.get_dir(), "checkpoints", url.rpartition("/")[2])
    if not path.exists():
        download(url, path)
    return path


def download(url: str, path: Path) -> None:

    with staged_file(path) as scratch:  # several ranks may fetch it at once
        try:
            transfer.download(url, scratch, verify=read_weights)
        except InputError as error:
            raise InputError(f"{error}; set init to a copy of it, or to none") from None
