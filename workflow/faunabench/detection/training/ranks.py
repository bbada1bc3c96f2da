"""The processes of one training, as srun or torchrun started them."""

import hashlib
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn


@dataclass(frozen=True)
class Ranks:
    """This process among all. Every rank must call the methods, in the same order."""

    device: torch.device
    index: int = 0
    count: int = 1

    @property
    def leading(self) -> bool:
        """Whether this is the one rank that writes files and logs."""
        return self.index == 0

    def gather(self, value: Any) -> list[Any]:
        """Every rank's value, in rank order."""
        values = [value] * self.count
        if self.count > 1:
            dist.all_gather_object(values, value)
        return values

    def mean(self, tensor: Tensor) -> Tensor:
        if self.count > 1:
            tensor = tensor / self.count
            dist.all_reduce(tensor)
        return tensor

    def spread(self, model: nn.Module) -> nn.Module:
        """Wrap a model so that its gradients, and on GPUs its batch statistics, span all ranks."""
        if self.count == 1:
            return model
        if self.device.type == "cuda":
            model = nn.SyncBatchNorm.convert_sync_batchnorm(model)
        return nn.parallel.DistributedDataParallel(
            model, broadcast_buffers=False, find_unused_parameters=True
        )

    def average_statistics(self, model: nn.Module) -> None:
        """Equalise running statistics after a step: torch has no SyncBatchNorm for CPUs."""
        if self.count > 1 and self.device.type == "cpu":
            buffers = [value for name, value in model.named_buffers() if ".running_" in name]
            if buffers:
                means = self.mean(torch.cat(buffers)).split([len(value) for value in buffers])
                for value, mean in zip(buffers, means, strict=True):
                    value.copy_(mean)

    def common_digest(self, *models: nn.Module) -> str:
        """A hash of the weights and buffers, which must be the same on every rank."""
        digest = hashlib.sha256()
        for model in models:
            for tensor in model.state_dict().values():
                digest.update(tensor.cpu().numpy().tobytes())
        digests = self.gather(digest.hexdigest()[:16])
        if len(set(digests)) > 1:
            raise RuntimeError(f"the ranks hold different weights: {', '.join(digests)}")
        return digests[0]


def count_ranks() -> int:
    """Unlike SLURM_NTASKS, the step's count is not set in a batch script that runs no srun."""
    return int(os.environ.get("WORLD_SIZE") or os.environ.get("SLURM_STEP_NUM_TASKS") or 1)


@contextmanager
def join_ranks(device_type: str) -> Iterator[Ranks]:
    device = torch.device(device_type)
    if count_ranks() == 1:
        yield Ranks(device)
        return
    if "WORLD_SIZE" not in os.environ:
        os.environ.update(_from_srun())
    if device_type == "cuda":  # Slurm shows a task either all of its node's GPUs or only its own
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device_type == "cuda" else "gloo")
    try:
        yield Ranks(device, dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()


def _from_srun() -> dict[str, str]:
    """The variables that torchrun would have set."""
    slurm = os.environ
    hosts = subprocess.check_output(
        ["scontrol", "show", "hostnames", slurm["SLURM_STEP_NODELIST"]], text=True
    )
    # Jobs that share a node need different ports, below those that the kernel hands out itself.
    step = 16 * int(slurm["SLURM_JOB_ID"]) + int(slurm["SLURM_STEP_ID"])
    return {
        "MASTER_ADDR": hosts.split()[0],
        "MASTER_PORT": slurm.get("MASTER_PORT", str(20_000 + step % 12_000)),
        "WORLD_SIZE": slurm["SLURM_STEP_NUM_TASKS"],
        "RANK": slurm["SLURM_PROCID"],
        "LOCAL_RANK": slurm["SLURM_LOCALID"],
    }
