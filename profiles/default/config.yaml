# Applies to every run, and overrides other profiles: keep `executor` and `jobs` out of it.
rerun-incomplete: true
nolock: true # the Snakefile locks each study instead
force-use-threads: true # or each rule that runs Python would start another Snakemake
