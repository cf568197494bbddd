"""Small model files, written for these tests."""

MODEL_YAML = """\
# A three-headed model, 模型
nc: 2  # classes
depth_multiple: 1
width_multiple: 1
anchors:  # pixels
  - [ 10,13,  16,30,  33,23 ]  # P3/8
  # the middle head
  - [30,61, 62,45, 59,119]
  - [116,90, 156,198, 373,326]  # P5/32

backbone:
  [[-1, 1, Focus, [8, 3]],
   [-1, 1, Conv, [8, 3, 2]],
   [-1, 1, Conv, [8, 3, 2]],
   [-1, 1, nn.MaxPool2d, [2, 2, 0]],
   [-1, 1, Conv, [8, 3, 2]]]
head:
  [[-1, 1, nn.Upsample, [None, 2, 'nearest']],
   [[-1, 3], 1, Concat, [1]],
   [[2, 6, 4], 1, Detect, [nc, anchors]]]
"""
ANCHOR_BLOCK = MODEL_YAML[MODEL_YAML.index("anchors:") : MODEL_YAML.index("\nbackbone")]


def convolution(filters, stride=1):
    return (
        f"[convolutional]\nsize=1\nstride={stride}\npad=1\nfilters={filters}\nactivation=linear\n\n"
    )


def head(mask):
    anchors = "10,14,  23,27,  37,58,  81,82,  135,169,  344,319"
    return f"{convolution(21)}[yolo]\nmask = {mask}\nanchors = {anchors}\nclasses=2\nnum=6\n\n"


_BODY = "# 网络\n[net]\nwidth=416\nheight=320\nchannels=3\n\n" + convolution(4, 2) * 4
_BODY += "[maxpool]\nsize=2\nstride=2\n\n"
DARKNET_CFG = (
    f"{_BODY}{head('3,4,5')}[route]\nlayers = -3\n\n[upsample]\nstride=2\n\n"
    f"[route]\nlayers = -1, 3\n\n{head('1,2,3')}"
)
REGION_CFG = _BODY + convolution(14)
REGION_CFG += "[region]\nanchors = 1.5,2, 4,5.25\nclasses=2\ncoords=4\nsoftmax=1\nnum=2\n"
