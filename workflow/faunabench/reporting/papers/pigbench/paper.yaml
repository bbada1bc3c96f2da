# How a study's tables and figures are numbered in the paper. tableN.csv holds the published
# values, under our names for methods and columns.
citation: >-
  Henrich et al., "Benchmarking pig detection and tracking under diverse and challenging conditions"
tables:
  1: {from: image_splits}
  2: {from: video_splits, note: "The unseen video is that of Yu et al."}
  3:
    from: training
    note: >-
      Published hours are on one A100, and on four for codino. The rates are those of the authors'
      code, which for YOLOX differ from those that the paper states.
  4: {from: tracker_training, note: "Published hours are on eight GPUs."}
  5: {from: detectors, note: "Published times are on an A100."}
  6: {from: trackers, where: "detections != 'oracle'"}
  7:
    from: unseen
    note: The paper does not say which size of YOLOv8 it used; its rows stand beside the largest.
  8: {from: trackers, where: "detections == 'oracle'"}
  9: {from: image_sources}
  10: {from: videos, catalogue: pigtrack}
figures:
  statistics/images/histograms: 1
  statistics/images/examples: 1
  statistics/sequences/histograms: 2
  statistics/sequences/trajectories: 2
  failures/gallery: 3
  image_budget/summary/curve: 4
  lapses/strips: 5
  lapses/conflicts: 6
  statistics/images/pens: 8
  statistics/sequences/pens: 10
