# What jobs ask of Slurm. The site's names come from the profile's default resources.

import shlex
import shutil

from faunabench.common.slurm import partition_minutes


def site(name):
    resource = (workflow.resource_settings.default_resources or {}).get(name)
    return str(resource.raw).strip("'\"") if resource and resource.raw else None


def on_slurm():
    return workflow.non_local_exec or workflow.remote_exec


def growing(amount):
    return lambda wildcards, attempt: amount * attempt


def minutes(amount, partition=lambda wildcards: site("slurm_partition")):
    """Time that grows on a retry, up to what the partition and `max_runtime` allow."""

    def runtime(wildcards, attempt):
        limits = [amount * attempt, int(site("max_runtime") or 0)]
        if on_slurm() and workflow.is_main_process and shutil.which("sinfo"):
            names = (partition(wildcards) or "").split(",")
            limits += [partition_minutes().get(name) for name in names]
        return min(filter(None, limits))

    return runtime


def on_device(runtime, gpus=lambda wildcards: 1):
    """GPUs on each node, in their partition, if the study says cuda."""

    def partition(wildcards):
        cuda = study_of(wildcards).settings.device == "cuda"
        return cuda and site("gpu_partition") or site("slurm_partition")

    def gres(wildcards):
        if study_of(wildcards).settings.device == "cuda":
            return f"{site('gpu_gres') or 'gpu'}:{gpus(wildcards)}"

    return {
        "slurm_partition": partition,
        "gres": gres,
        "runtime": minutes(runtime, partition),
    }


def geometry_of(wildcards):
    model = wildcards.get("model") or wildcards.detector
    return study_of(wildcards).settings.geometry.of(model)


def training_threads(wildcards):
    geometry = geometry_of(wildcards)
    return geometry.cpus_per_rank * (1 if on_slurm() else geometry.ranks_per_node)


def training_ranks():
    """The Slurm plugin leaves `srun` to an mpi job, and refuses a `tasks_per_node` of 1."""

    def if_several(value):
        return lambda w: value(geometry_of(w)) if geometry_of(w).ranks > 1 else None

    return {
        "mpi": if_several(lambda g: "srun"),
        "nodes": if_several(lambda g: g.nodes if on_slurm() else None),
        "tasks_per_node": if_several(
            lambda g: g.ranks_per_node if g.ranks_per_node > 1 else None
        ),
        "tasks": if_several(lambda g: g.nodes if g.ranks_per_node == 1 else None),
        "tasks_per_gpu": if_several(lambda g: 0),
    }


def launcher(wildcards, threads):
    """What starts the ranks. It is a resource, so that changing it retrains nothing."""
    geometry = geometry_of(wildcards)
    if on_slurm() and geometry.ranks > 1:
        # A bare srun would not inherit the job's geometry.
        return (
            f"srun --nodes={geometry.nodes} --ntasks={geometry.ranks} --kill-on-bad-exit"
            f" --ntasks-per-node={geometry.ranks_per_node} --cpus-per-task={threads}"
        )
    if geometry.ranks_per_node > 1:
        return (
            f"env OMP_NUM_THREADS={max(1, threads // geometry.ranks_per_node)}"
            f" {shlex.quote(PYTHON)} -m torch.distributed.run --standalone"
            f" --nproc-per-node={geometry.ranks_per_node} --no-python"
        )
    return "env"


TRAINING = {
    **on_device(12 * 60, gpus=lambda wildcards: geometry_of(wildcards).ranks_per_node),
    **training_ranks(),
    "launcher": launcher,
    "mem_mb": lambda wildcards, attempt: (
        geometry_of(wildcards).mem_mb * (attempt + 1) // 2
    ),
}
# Only a job that Snakemake submitted may requeue itself, not an allocation that it runs in.
REQUEUE = "--requeue" if workflow.remote_exec else ""


def trial_array(wildcards, threads):
    """Options that spread a search over a job array. They do not change its result."""
    options = {
        "workers": study_of(wildcards).settings.trial_jobs,
        "account": site("slurm_account"),
        "partition": site("slurm_partition"),
    }
    given = [f"--{key}={value}" for key, value in options.items() if value]
    return shlex.join(["--slurm", *given]) if on_slurm() else f"--workers={threads}"
