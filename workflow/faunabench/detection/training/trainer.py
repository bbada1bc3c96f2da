"""A network under training: its optimiser, its moving average, and one step."""

import copy
import itertools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from faunabench.common.errors import InputError
from faunabench.detection.precision import half_precision
from faunabench.detection.training.ranks import Ranks

Loss = Callable[..., dict[str, Tensor]]  # from the model and a step's inputs to named terms


class Trainer:
    def __init__(
        self,
        model: nn.Module,
        loss: Loss,
        make_optimizer: Callable[[nn.Module], Optimizer],
        ranks: Ranks,
        *,
        amp: bool = False,
        max_grad_norm: float | None = None,
        ema_momentum: float | None = None,
        piece: int | None = None,
        clip_by_part: bool = False,
    ) -> None:
        """`piece` items of a batch go through the model at a time, or else all.

        With `clip_by_part`, `max_grad_norm` holds for each of the model's children by itself.
        """
        self.model = model.to(ranks.device).train()
        self.average = copy.deepcopy(model).eval() if ema_momentum else model  # what is scored
        self.optimizer = make_optimizer(model)
        self.steps = 0
        self._objective = ranks.spread(_Objective(model, loss))
        # It also skips a step whose gradients are not finite, which bfloat16 can give too.
        self._scaler = torch.GradScaler(ranks.device.type, enabled=amp)
        self._ranks, self._amp = ranks, amp
        self._max_grad_norm, self._ema_momentum = max_grad_norm, ema_momentum
        self._piece, self._clipped = piece, list(model.children()) if clip_by_part else [model]

    def step(self, batch: Any, *context: Any) -> dict[str, float]:
        """Learn from this rank's share. Returns the loss terms, averaged over ranks."""
        pieces = [batch]
        if self._piece:
            pieces = list(itertools.batched(batch, self._piece, strict=False))
        shares = []
        for piece in pieces:
            with half_precision(self._ranks.device, self._amp):
                terms = self._objective(piece, *context)
            losses = torch.stack([term.float().sum() for term in terms.values()]) / len(pieces)
            self._scaler.scale(losses.sum()).backward()
            shares.append(losses.detach())
        values = self._ranks.mean(torch.stack(shares).sum(0)).tolist()
        if not math.isfinite(sum(values)):
            raise InputError(f"the loss is not finite at step {self.steps + 1}; try a lower lr")
        if self._max_grad_norm:
            self._scaler.unscale_(self.optimizer)
            for part in self._clipped:
                nn.utils.clip_grad_norm_(part.parameters(), self._max_grad_norm)
        self._scaler.step(self.optimizer)
        self._scaler.update()
        self.optimizer.zero_grad()
        self._ranks.average_statistics(self.model)
        if self._ema_momentum:
            self._update_average(self._ema_momentum)
        self.steps += 1
        return dict(zip(terms, values, strict=True))

    def _update_average(self, momentum: float) -> None:
        """mmdet's ExpMomentumEMA over weights and buffers: it follows closely at first."""
        weight = (1 - momentum) * math.exp(-(self.steps + 1) / 2000) + momentum
        old, new = (
            [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
            for model in (self.average, self.model)
        )
        torch._foreach_lerp_(old, new, weight if self.steps else 1.0)

    def _parts(self) -> dict[str, Any]:
        return {"model": self.model, "average": self.average, "optimizer": self.optimizer}

    def state_dict(self) -> dict[str, Any]:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        return state | {"scaler": self._scaler.state_dict(), "steps": self.steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self._scaler.load_state_dict(state["scaler"])
        self.steps = state["steps"]


class _Objective(nn.Module):
    """DistributedDataParallel averages only the gradients of what passes through `forward`."""

    def __init__(self, model: nn.Module, loss: Loss) -> None:
        super().__init__()
        self.model, self.loss = model, loss

    def forward(self, *inputs: Any) -> dict[str, Tensor]:
        return self.loss(self.model, *inputs)
