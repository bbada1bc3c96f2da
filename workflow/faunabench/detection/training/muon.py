"""Muon (Jordan et al., 2024), with which a network learns from random weights in fewer steps.

torch's own takes no convolutions and always works in bfloat16, which many CPUs only emulate.
"""

from typing import Any

import torch
from torch import Tensor

from faunabench.detection.family import Progress
from faunabench.detection.precision import half_precision


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for the first group's weights, and AdamW for the other groups."""

    def __init__(self, groups: list[dict[str, Any]], lr: float, momentum: float) -> None:
        super().__init__(groups, lr, betas=(momentum, 0.99), foreach=True)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        lr, momentum = group["lr"], group["betas"][0]
        for weight in group["params"]:
            if weight.grad is None:
                continue
            state = self.state[weight]
            if not state:  # AdamW expects a step in every state that it loads
                state.update(step=torch.zeros(()), velocity=torch.zeros_like(weight))
            state["velocity"].lerp_(weight.grad, 1 - momentum)
            update = orthogonalise(weight.grad.lerp(state["velocity"], momentum).flatten(1))
            # This scale gives the update the size of AdamW's, so that one rate serves both.
            scale = 0.2 * max(update.shape) ** 0.5
            weight.mul_(1 - lr * group["weight_decay"])
            weight.add_(update.reshape(weight.shape), alpha=-lr * scale)
            weight.grad = None  # which makes AdamW pass over it
        super().step()


def follow_ramp(optimizer: torch.optim.Optimizer, lr: float, progress: Progress) -> None:
    """Muon's schedule: up to `lr` over the first 3% of the steps, then straight down to 0."""
    done = (progress.step + 0.5) / progress.steps
    for group in optimizer.param_groups:
        group["lr"] = lr * min(done / 0.03, (1 - done) / 0.97)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring the singular values near 1 by five Newton-Schulz steps, keeping their vectors."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    with half_precision(matrix.device):
        for _ in range(5):
            gram = matrix @ matrix.T
            polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
            matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
