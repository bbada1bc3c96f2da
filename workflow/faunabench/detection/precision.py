"""Half precision, where it is faster."""

import torch


def half_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    """Autocast to float16 on a GPU, and to bfloat16 on a CPU that has instructions for it."""
    native = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, enabled=wanted and native)
