"""Animal detectors, trackers and benchmarks."""

import os

# torch's threads spin for milliseconds after each operation, which makes a step ten times slower
# once another process wants their cores. OpenMP reads this when torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
