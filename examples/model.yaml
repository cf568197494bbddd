# A very small model in YOLOv5's format, with its stock anchors, to try anchorsmith on.
nc: 3
depth_multiple: 1.0
width_multiple: 1.0
anchors:
  - [10,13, 16,30, 33,23]  # stride 8
  - [30,61, 62,45, 59,119]  # stride 16
  - [116,90, 156,198, 373,326]  # stride 32

backbone:
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [64, 3, 2]]
  - [-1, 1, Conv, [96, 3, 2]]
  - [-1, 1, Conv, [128, 3, 2]]

head:
  - [[2, 3, 4], 1, Detect, [nc, anchors]]
