"""Animal detectors, trackers and benchmarks."""

import os

lazy from faunabench.api import evaluate, read, track
lazy from faunabench.common.errors import InputError
lazy from faunabench.common.parameters import Parameter

__all__ = ["InputError", "Parameter", "evaluate", "read", "track"]

# torch's threads spin for milliseconds after each operation, which makes a step ten times slower
# once another process wants their cores. OpenMP reads this when torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
