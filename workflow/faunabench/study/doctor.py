"""Checks of a site before a submission. Each gives what it found, or raises what to change."""

import getpass
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import requests

from faunabench.common import slurm
from faunabench.common.errors import InputError
from faunabench.study.cost import downloaded_names, estimate
from faunabench.study.plan import Study
from faunabench.study.supervision import is_small

COMMANDS = ("sbatch", "srun", "squeue", "sinfo", "scancel", "scontrol")

Check = Callable[[], str]


@dataclass(frozen=True)
class Doctor:
    site: Mapping[str, object]  # the profile's default resources
    profile: Path
    studies: list[Study]

    def checks(self) -> Iterator[tuple[str, Check]]:
        yield "Slurm", self._slurm
        if all(map(shutil.which, COMMANDS)):
            yield "account", self._account
            yield "partition", partial(self._partition, "slurm_partition")
            if any(study.settings.device == "cuda" for study in self.studies):
                yield "GPU partition", partial(self._partition, "gpu_partition")
                yield "GPUs", self._gpus
            yield "submission", self._submission
        yield "disk", self._disk
        yield "network", self._network

    def _setting(self, key: str) -> str:
        return str(self.site.get(key) or "")

    def _change(self, cause: str, key: str, choices: str) -> InputError:
        return InputError(f"{cause}; set {key} in {self.profile} to {choices}")

    def _slurm(self) -> str:
        if missing := [name for name in COMMANDS if not shutil.which(name)]:
            raise InputError(
                f"{missing[0]} is not in PATH; log in to the cluster, or use `snakemake --cores N`"
            )
        slurm.partition_minutes()
        return slurm.ask("sinfo", "--version")

    def _account(self) -> str:
        if not (account := self._setting("slurm_account")):
            return "your default"
        user = f"user={getpass.getuser()}"
        yours = slurm.ask("sacctmgr", "-nP", "show", "associations", user, "format=account").split()
        if account.lower() not in yours:
            choices = f"one of {', '.join(sorted(set(yours)))}"
            raise self._change(f"you have no account {account}", "slurm_account", choices)
        return account

    def _partition(self, key: str) -> str:
        name, limits = self._partition_name(key), slurm.partition_minutes()
        if not all(part in limits for part in name.split(",")):
            cause = f"there is no partition {name}" if name else "there is no default partition"
            raise self._change(cause, key, f"one of {', '.join(filter(None, limits))}")
        limit = limits[name.split(",")[0]]
        return f"{name or 'the default'}, " + (
            f"up to {limit} minutes" if limit else "no time limit"
        )

    def _partition_name(self, key: str) -> str:
        return self._setting(key) or self._setting("slurm_partition")

    def _gpus(self) -> str:
        wanted, partition = (
            self._setting("gpu_gres") or "gpu",
            self._partition_name("gpu_partition"),
        )
        chosen = [f"--partition={partition}"] if partition else []
        listed = slurm.ask("sinfo", "--noheader", "--format=%G", *chosen)
        kinds = {
            each.partition("(")[0].rpartition(":")[0]
            for each in listed.replace(",", " ").split()
            if each.startswith("gpu:")
        }
        if not kinds:
            raise self._change(f"{partition} has no GPUs", "gpu_partition", "one that has")
        if wanted not in {*kinds, "gpu"}:
            raise self._change(
                f"{partition} has no {wanted}", "gpu_gres", " or ".join(sorted(kinds))
            )
        return wanted

    def _submission(self) -> str:
        """Slurm itself judges each training's request, without queueing it."""
        trials: dict[tuple[str, ...], str] = {(): "a plain job"}
        for settings in (study.settings for study in self.studies):
            models = [model for name in settings.taught for model in settings.stages(name)]
            for model in settings.detectors * settings.trains + models:
                shape, request = settings.geometry.of(model), []
                request += [f"--nodes={shape.nodes}", f"--ntasks-per-node={shape.ranks_per_node}"]
                request += [f"--cpus-per-task={shape.cpus_per_rank}", f"--mem={shape.mem_mb}"]
                if settings.device == "cuda":
                    gres = f"{self._setting('gpu_gres') or 'gpu'}:{shape.ranks_per_node}"
                    request += [
                        f"--partition={self._partition_name('gpu_partition')}",
                        f"--gres={gres}",
                    ]
                trials[tuple(request)] = f"training {model}"
        site = {
            "account": self._setting("slurm_account"),
            "partition": self._setting("slurm_partition"),
        }
        common = [f"--{key}={value}" for key, value in site.items() if value]
        for options, purpose in trials.items():
            try:
                slurm.ask("sbatch", "--test-only", "--time=1", *common, *options, "--wrap=true")
            except InputError as error:
                where = f"{self.profile}, or the study's geometry" if options else self.profile
                raise InputError(f"{purpose} is refused: {error}; change {where}") from None
        quick = "on this node" if all(map(is_small, self.studies)) else "in the queue"
        return f"Slurm accepts {len(trials)} kinds of job; quick steps run {quick}"

    def _disk(self) -> str:
        needed = sum(cost.gigabytes for study in self.studies for cost in estimate(study))
        folder = self.studies[0].folder.absolute()
        free = shutil.disk_usage(next(filter(Path.exists, folder.parents))).free / 1e9
        found = f"{free:.0f} GB are free, and a whole run takes about {needed:.0f}"
        if free < needed:
            raise InputError(f"{found}; set `results` in the config to a larger disk")
        return found

    def _network(self) -> str:
        addresses = set()
        for study in self.studies:
            downloads = study.downloads
            for name in downloaded_names(study):
                if not any(downloads.folder.glob(f"archives/{name}/*")) and not downloads.copies:
                    entry = downloads.catalogue.entry(name)
                    addresses |= {
                        *entry.urls.values(),
                        *([entry.dataverse.host] if entry.dataverse else []),
                    }
        hosts = sorted({"{}://{}".format(*urlsplit(address)) for address in addresses})
        for host in hosts:
            try:
                requests.head(host, timeout=10)
            except requests.RequestException:
                raise InputError(
                    f"{host} does not answer; set https_proxy, or fetch elsewhere and list the "
                    "folder under downloads.copies"
                ) from None
        return f"{', '.join(hosts)} can be reached" if hosts else "no dataset has to be fetched"
