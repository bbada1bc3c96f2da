# Applies to every run, and overrides other profiles: keep `executor` and `jobs` out of it.
rerun-incomplete: true
