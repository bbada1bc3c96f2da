# `snakemake --profile slurm`. docs/cluster.md has more.

default-resources:
  # Your site. Without an account or a partition, jobs go to your default ones.
  # slurm_account: research
  # slurm_partition: cpu
  gpu_partition: gpu
  gpu_gres: gpu:a100 # or just gpu, for any type

  runtime: 30
  mem_mb: 4000

executor: slurm
jobs: 50
local-cores: 2
latency-wait: 60 # a shared file system may show a node's files late
retries: 2 # training and tuning resume where they stopped
show-failed-logs: true
slurm-status-command: squeue # sacct can hang after scancel
slurm-init-seconds-before-status-checks: 2
seconds-between-status-checks: 2
