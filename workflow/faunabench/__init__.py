"""Animal detectors, trackers and benchmarks."""
