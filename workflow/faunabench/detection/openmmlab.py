"""OpenMMLab's libraries on a current torch, for which mmcv's compiled operators do not ship.

Importing this module puts a stand-in for `mmcv._ext` in place, so it comes before mmdet and mmyolo.
"""

import importlib.util
import pkgutil
import sys
import warnings
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np
import torch
import torchvision
from mmengine import ConfigDict, DefaultScope, MMLogger
from torch import Tensor
from torch.nn.functional import one_hot

from faunabench.common.optional import as_if_absent


def build(config: dict[str, Any], library: str = "mmdet") -> Any:
    """Build a network, or a part of one, from the model registry of "mmdet" or "mmyolo"."""
    importlib.import_module(f"{library}.models")
    with DefaultScope.overwrite_default_scope(library):
        return importlib.import_module(f"{library}.registry").MODELS.build(ConfigDict(config))


class _Operators(ModuleType):
    """The operators that our detectors call. Any other imports, but raises when called."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("__"):
            raise AttributeError(name)

        def missing(*args: Any, **kwargs: Any) -> None:
            raise NotImplementedError(f"mmcv's compiled operator {name} has no stand-in")

        return missing

    @staticmethod
    def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
        return torchvision.ops.nms(_widen(boxes, offset), scores.float(), iou_threshold)

    @staticmethod
    def softnms(
        boxes: Tensor,
        scores: Tensor,
        dets: Tensor,
        iou_threshold: float,
        sigma: float,
        min_score: float,
        method: int,
        offset: int,
    ) -> Tensor:
        """Fill `dets` with the kept boxes and their decayed scores; return their indices."""
        corners = _widen(boxes, offset)
        iou = torchvision.ops.box_iou(corners, corners).nan_to_num()
        if method == 2:  # Gaussian
            decay = torch.exp(-iou * iou / sigma).numpy()
        else:  # 1 is linear, 0 is plain suppression
            decay = torch.where(iou >= iou_threshold, (1 - iou) * method, 1).numpy()
        decayed = scores.detach().float().numpy().copy()
        waiting, kept = np.arange(len(boxes)), []
        while len(waiting):
            best = waiting[decayed[waiting].argmax()]
            kept.append(best)
            waiting = waiting[waiting != best]
            decayed[waiting] *= decay[best, waiting]
            waiting = waiting[decayed[waiting] >= min_score]
        order = torch.tensor(kept, dtype=torch.long)
        dets[: len(order), :4] = boxes[order]
        dets[: len(order), 4] = torch.from_numpy(decayed)[order]
        return order


def _widen(boxes: Tensor, offset: int) -> Tensor:
    """mmcv adds `offset` to every width and height."""
    return boxes.detach().float() + boxes.new_tensor([0, 0, offset, offset])


def _roi_align(
    features: Tensor,
    rois: Tensor,
    output_size: tuple[int, int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    pool_mode: str = "avg",
    aligned: bool = True,
) -> Tensor:
    if pool_mode != "avg":
        raise NotImplementedError(f"RoIAlign with {pool_mode} pooling has no stand-in")
    return torchvision.ops.roi_align(
        features, rois, output_size, spatial_scale, sampling_ratio, aligned
    )


def _focal_loss(logits: Tensor, labels: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """mmdet's PyTorch form, which takes one-hot targets. The last label is the background."""
    from mmdet.models.losses.focal_loss import py_sigmoid_focal_loss

    targets = one_hot(labels, logits.size(1) + 1)[:, :-1]
    return py_sigmoid_focal_loss(logits, targets, *args, **kwargs)


def _install() -> None:
    operators = _Operators("mmcv._ext")
    operators.__spec__ = ModuleSpec(operators.__name__, None)
    sys.modules[operators.__name__] = operators
    vars(pkgutil)["find_loader"] = importlib.util.find_spec  # which mmengine and mmcv still call
    for module, name, replacement in [
        ("mmcv.ops.roi_align", "roi_align", _roi_align),
        # These two reach for the extension only on CUDA.
        ("mmcv.ops.multi_scale_deform_attn", "IS_CUDA_AVAILABLE", False),
        ("mmdet.models.losses.focal_loss", "sigmoid_focal_loss", _focal_loss),
    ]:
        setattr(importlib.import_module(module), name, replacement)
    # mmengine reports on every weight that it initialises, on standard output.
    MMLogger.get_current_instance().setLevel("ERROR")
    for outdated_call in ("torch.meshgrid: in an upcoming", "`torch.cuda.amp.autocast"):
        warnings.filterwarnings("ignore", outdated_call)


with as_if_absent("sklearn", "transformers"):  # which serve none of our models
    _install()
