# What `faunabench fetch` knows; docs/downloads.md explains the keys. Counts are from Tables 1, 2
# and 10 of Henrich et al., "Benchmarking pig detection and tracking under diverse and challenging
# conditions". Sizes are their rounded figures.
version: 1
entries:
  pigdetect:
    kind: images
    dataverse: &pigdetect
      host: https://data.goettingen-research-online.de
      doi: doi:10.25625/I6UYE9
    megabytes: 1214
    archive: PigDetect.zip
    splits:
      train: {images: 2431, boxes: 33197}
      val: {images: 250, boxes: 3544}
      test: {images: 250, boxes: 5436}
    sources:
      alameer: {name: Alameer}
      bergamini: {name: Bergamini}
      psota: {name: Psota}
      # Inferred: the paper counts 1,388 random and then 316 challenging frames of its own, and
      # the test split's 130 random and 120 challenging images lie on either side of that number.
      danuma: {name: Henrich, challenging: [1389, 1704]}

  pigtrack:
    kind: sequences
    dataverse: &pigtrack
      host: https://data.goettingen-research-online.de
      doi: doi:10.25625/P7VQTP
    megabytes: 20100
    split_list: split.txt
    sequences: pigtrack # pigtrack/metadata.csv

  # The unseen pen: Yu et al. (2025), FTO-SORT.
  yu2025:
    kind: sequences
    megabytes: 500 # a guess: no size is published
    urls:
      2M30S.zip: https://drive.google.com/uc?id=1juPjNd7YySNVHjEn-bsPKRbq9TWpzmTA
      2M30S/gt/gt.txt: https://raw.githubusercontent.com/YuSeungHyun97/fto-sort/7328844c/data/gt/mot_challenge/jochiwon-2M30S/2M30S/gt/gt.txt
    sequences: # 1,260 frames in two and a half minutes
      - {name: 2M30S, split: test, frame_rate: 8.4, frames: 1260, ids: 23, boxes: 28814}

  # Detectors trained on PigDetect. Only each family's total size is published; it is shared out
  # here by the number of parameters.
  yolox-s:
    {kind: weights, dataverse: *pigdetect, file: yolox_s.pth, doi: "doi:10.25625/I6UYE9/VEHNCW", megabytes: 34}
  yolox-m:
    {kind: weights, dataverse: *pigdetect, file: yolox_m.pth, doi: "doi:10.25625/I6UYE9/MXBWTW", megabytes: 97}
  yolox-l:
    {kind: weights, dataverse: *pigdetect, file: yolox_l.pth, doi: "doi:10.25625/I6UYE9/DFSULD", megabytes: 208}
  yolox-x:
    {kind: weights, dataverse: *pigdetect, file: yolox_x.pth, doi: "doi:10.25625/I6UYE9/L2YDBW", megabytes: 379}
  yolov8-s:
    {kind: weights, dataverse: *pigdetect, file: yolov8_s.pth, doi: "doi:10.25625/I6UYE9/PQWVVN", megabytes: 43}
  yolov8-m:
    {kind: weights, dataverse: *pigdetect, file: yolov8_m.pth, doi: "doi:10.25625/I6UYE9/IZMHTS", megabytes: 100}
  yolov8-l:
    {kind: weights, dataverse: *pigdetect, file: yolov8_l.pth, doi: "doi:10.25625/I6UYE9/TBGZ7O", megabytes: 168}
  yolov8-x:
    {kind: weights, dataverse: *pigdetect, file: yolov8_x.pth, doi: "doi:10.25625/I6UYE9/HHFT3E", megabytes: 262}
  codino:
    {kind: weights, dataverse: *pigdetect, file: codino_swin.pth, doi: "doi:10.25625/I6UYE9/6YEIHC", megabytes: 900}

  # End-to-end trackers. The size of MOTRv2's file is not published; this is that of its weights.
  motrv2:
    {kind: weights, dataverse: *pigtrack, file: MOTRv2.pth, doi: "doi:10.25625/P7VQTP/WPPUCB", megabytes: 168}
  motip:
    {kind: weights, dataverse: *pigtrack, file: MOTIP.pth, doi: "doi:10.25625/P7VQTP/XUQFCT", megabytes: 227}
