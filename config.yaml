# Every study. docs/studies.md explains each key.

run: [demo] # what a bare `snakemake` builds
results: results # where output goes

# downloads:
#   folder: results/downloads # shared by all studies
#   copies: [/data/PigBench] # archives or unpacked data that you have already

studies:
  # barn:
  #   images: data/images # train and score detectors on these
  #   detectors: [yolov8-s]
  #   sequences: data/videos # track and score these
  #   trackers: [bytetrack, botsort, longterm]
  #   oracle: true # also track the true boxes
  #   tune: true # search each tracker's parameters, and score on other sequences
  #   device: cuda # only cuda asks Slurm for GPUs

  demo:
    simulate: {videos: 6, frames: 200, animals: 8}
    detectors: [yolov8-tiny]
    trackers: [bytetrack, ocsort, cbiou, longterm]
    parameters:
      yolov8-tiny: {epochs: 5}
    oracle: true
    device: cpu

  # PigBench with the authors' weights and tuned values.
  pigbench_quick: &pigbench
    paper: pigbench
    device: cuda
    images: download:pigdetect
    detectors: [yolox-s, yolox-m, yolox-l, yolox-x, yolov8-s, yolov8-m, yolov8-l, yolov8-x, codino]
    weights: published
    timing: {images: 1000, passes: 5}
    sequences: download:pigtrack
    score: test
    trackers: [bytetrack, strongsort, ocsort, deepocsort, imprassoc, botsort, motrv2, motip, longterm]
    remedies: true # motrv2 and motip, also with a remedy for their typical failures
    track_with: [codino]
    presets: [pigbench, pigbench-corrected] # with and without boxmot 11.0.6's faults
    parameters: # boxmot 11.0.6 has none of these, so tuning must leave them alone
      bytetrack: &filtered {write_detections: false}
      strongsort: *filtered
      imprassoc: *filtered
      botsort: {write_detections: false, top_weight: 0, bottom_weight: 0, score_weight: 0}
    embedder: osnet_x1_0_msmt17
    overfit: [botsort]
    oracle: true
    unseen:
      sequences: download:yu2025
      track_with: [yolov8-x, codino]

  # PigBench with everything trained and tuned.
  pigbench:
    <<: *pigbench
    weights: trained
    geometry:
      detectors:
        codino: {ranks_per_node: 4}
      trackers:
        motrv2: &eight {nodes: 2, ranks_per_node: 4}
        motip: *eight
        motip-detector: *eight
    setups: [train, +val, LOO]
    repeats: 2 # of each end-to-end training; the better validation HOTA is kept
    tune: true
    image_budget:
      detector: yolox-l
      parameters: {batch: 3, lr: 0.00046875}
      random: [100, 200, 300, 400, 600, 1000, 1400, 1800, 2200]
      challenging: [100, 200, 300, 400]
      pool_size: 448 # 196 can be named; a detector's errors rank the rest
      # challenging_list: challenging.txt # one name a line, if you have it

  # WaspMOT's protocol. Its videos are unreleased, so without `sequences` an arena is simulated.
  waspmot:
    paper: waspmot
    # sequences: data/WaspMOT
    simulate: {scene: arena, videos: 10, frames: 12000, animals: 21}
    arena_cm: [3.5, 2]
    oracle: true
    trackers: [bytetrack, botsort, cbiou, ocsort, mcbyte, longterm]
    presets: [waspmot]
    embedder: own # BoT-SORT's appearance model is learned from these wasps
    animals: truth # longterm is told how many there are
    stitch: true
    events: true
    pedestrian_filter: false
    device: cuda
