"""McByte's mask models by name: SAM 2.1 from Hugging Face, or SAM and Cutie as published."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import torch
lazy from trackers.core.mcbyte.mask_manager import MaskManager
lazy from trackers.core.mcbyte.masks import cutie, sam
lazy from trackers.core.mcbyte.masks.cutie import CutieMaskPropagator
lazy from trackers.core.mcbyte.masks.sam import SAMBoxMaskGenerator
lazy from transformers import Sam2VideoModel, Sam2VideoProcessor

from faunabench.common.errors import InputError
from faunabench.common.files import staged_folder
lazy from faunabench.common.device import choose_device
lazy from faunabench.tracking.masks.sam2 import Sam2

DEFAULT_MASKS = "facebook/sam2.1-hiera-tiny"
PUBLISHED = "sam-cutie"
_SAM, _CUTIE = "sam_vit_b.pth", "cutie-base-mega.pth"


def mask_manager(model: str, device: str | None) -> Any:
    """A `trackers` MaskManager. `model` is a name, or a folder that `fetch_masks` wrote."""

    chosen, folder = torch.device(choose_device(device)), Path(model)
    with _explained(model):
        if model != PUBLISHED and not (folder / _CUTIE).exists():
            both = Sam2(model, chosen)
            return MaskManager(both, both)

        sam, cutie = (None if model == PUBLISHED else folder / name for name in (_SAM, _CUTIE))
        return MaskManager(
            SAMBoxMaskGenerator(sam, device=str(chosen)),
            CutieMaskPropagator(cutie, device=str(chosen)),
        )


def fetch_masks(model: str, folder: Path) -> None:
    with _explained(model), staged_folder(folder) as staged:
        if model == PUBLISHED:
            sam._ensure_checkpoint_exists(staged / _SAM, "vit_b")
            cutie._ensure_weights_exist(staged / _CUTIE, "base-mega")
        else:
            Sam2VideoModel.from_pretrained(model).save_pretrained(staged)
            Sam2VideoProcessor.from_pretrained(model).save_pretrained(staged)


@contextmanager
def _explained(model: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        extras = "'faunabench[mcbyte]', and for sam-cutie 'trackers[mask]'"
        raise InputError(f"mcbyte needs more packages ({error}): pip install {extras}") from None
    except OSError as error:
        raise InputError(f"{model}: cannot be loaded: {str(error).splitlines()[0]}") from None
