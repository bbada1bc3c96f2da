# `snakemake --profile slurm`. docs/cluster.md has more.

default-resources:
  # Your site. Without an account or a partition, jobs go to your default ones.
  # slurm_account: research
  # slurm_partition: cpu
  gpu_partition: gpu
  gpu_gres: gpu:a100 # or just gpu, for any type
  # max_runtime: 240 # minutes, if your QOS allows less than the partition

  runtime: 30 * attempt
  mem_mb: 4000 * attempt

executor: slurm
jobs: 50
local-cores: 2
latency-wait: 60 # a shared file system may show a node's files late
retries: 2 # training and tuning resume where they stopped
slurm-requeue: true # after a node fails, and for a training that needs more time
keep-going: true # one failure does not hold up the other jobs
show-failed-logs: true
slurm-status-command: squeue # sacct can hang after scancel
slurm-init-seconds-before-status-checks: 2
seconds-between-status-checks: 2
