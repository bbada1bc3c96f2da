# Every study. docs/studies.md explains each key.

run: [demo] # what a bare `snakemake` builds
results: results # where output goes

studies:
  demo:
    simulate: {videos: 6, frames: 200, animals: 8}
    detectors: [yolov8-tiny]
    trackers: [bytetrack, ocsort, cbiou, "boxmot:bytetrack"]
    parameters:
      yolov8-tiny: {epochs: 6}
    oracle: true
    device: cpu

  # barn:
  #   images: data/images # train and score detectors on these
  #   detectors: [yolov8-s]
  #   sequences: data/videos # track and score these
  #   trackers: [bytetrack, botsort, cbiou]
  #   oracle: true # also track the true boxes
  #   tune: true # search each tracker's parameters, and score on other sequences
  #   device: cuda # only cuda asks Slurm for GPUs
