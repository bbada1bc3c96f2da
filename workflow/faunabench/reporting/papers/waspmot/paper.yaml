# As pigbench/paper.yaml. Published rows say that their data is real, so they stand apart from
# simulated rows, with no difference between them.
citation: >-
  "WaspMOT: A Benchmark for Long-Term Multi-Object Tracking of Trichogramma Wasps" (AVSS 2026)
tables:
  I: {from: totals, note: "Published figures per video are the published totals, divided."}
  II: {from: stitching}
figures:
  events/arena: 1
  events/events: 2
  events/simultaneous: 3
  events/repair: 4
filtered_mota: 74.4 # of the trackers whose scripts have the pedestrian filter, on true boxes
