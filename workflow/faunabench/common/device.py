"""Choosing between the CPU and a GPU."""

import logging
import os

lazy import torch

from faunabench.common.errors import InputError

log = logging.getLogger(__name__)


def choose_device(requested: str | None) -> str:
    """Return "cpu" or "cuda". A GPU that was asked for is never replaced by the CPU."""

    if requested == "cuda" and not torch.cuda.is_available():
        raise InputError("device cuda was asked for, but torch finds no usable GPU here")
    # A scheduler may promise more threads than there are cores, and torch's spin when they share.
    torch.set_num_threads(min(torch.get_num_threads(), os.cpu_count() or 1))
    device = requested or ("cuda" if torch.cuda.is_available() else "cpu")
    log.info("device: %s", device)
    return device
