"""Small versions of three detectors, with torchvision's own heads, losses and matchers."""

from functools import cache

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torchvision.models import resnet18
from torchvision.models.detection import FasterRCNN, RetinaNet
from torchvision.models.detection.anchor_utils import AnchorGenerator, DefaultBoxGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.ssd import SSD
from torchvision.models.detection.transform import GeneralizedRCNNTransform
from torchvision.ops.feature_pyramid_network import LastLevelMaxPool, LastLevelP6P7

from benchmarks.training.records import Anchors, Settings

CHANNELS = 64
SSD_STRIDES = [8, 16, 32, 64, 128, 256]
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def input_size(image_px: tuple[int, int], settings: Settings) -> tuple[int, int]:
    """SSD stretches an image to a square. The others scale its long side."""
    if settings.detector == "ssd":
        return settings.input_px, settings.input_px
    width, height = (round(side * settings.input_px / max(image_px)) for side in image_px)
    return width, height


def anchor_sides(anchors: Anchors, settings: Settings) -> np.ndarray:
    """(k, 2): the widths and heights that torchvision makes of a set."""
    generator = _generator(anchors, settings)
    if settings.detector == "ssd":
        return torch.cat(generator.sides_px).numpy()
    corners = torch.cat(generator.cell_anchors).numpy()
    return corners[:, 2:] - corners[:, :2]


def build_model(anchors: Anchors, classes: int, settings: Settings) -> nn.Module:
    """`classes` does not count the background."""
    generator = _generator(anchors, settings)
    if settings.detector == "ssd":
        model = SSD(_SsdBackbone(), generator, (300, 300), classes + 1, detections_per_img=100)
    elif settings.detector == "retinanet":
        backbone = _pyramid([2, 3, 4], LastLevelP6P7(CHANNELS, CHANNELS))
        model = RetinaNet(backbone, classes + 1, anchor_generator=generator, detections_per_img=100)
        _initialise(model.head.classification_head.conv, model.head.regression_head.conv)
    else:
        model = FasterRCNN(
            _pyramid([1, 2, 3, 4], LastLevelMaxPool()),
            rpn_anchor_generator=generator,
            rpn_pre_nms_top_n_train=200,
            rpn_post_nms_top_n_train=200,
            rpn_post_nms_top_n_test=300,
            box_batch_size_per_image=64,
            box_head=TwoMLPHead(CHANNELS * 7 * 7, 256),
            box_predictor=FastRCNNPredictor(256, classes + 1),
        )
        _initialise(model.rpn.head.conv)
    model.transform = _Unresized(1, 1, MEAN, STD)
    return model


def _generator(anchors: Anchors, settings: Settings) -> nn.Module:
    if settings.detector == "ssd":
        return _DefaultBoxesInPixels(anchors, settings.input_px)
    return AnchorGenerator(anchors["sizes"], anchors["ratios"])


class _FrozenBatchNorm(nn.BatchNorm2d):
    """Unlike torchvision's, it stays in bfloat16."""

    def train(self, mode: bool = True):
        return super().train(False)


class _Unresized(GeneralizedRCNNTransform):
    def resize(self, image, target=None):
        return image, target


class _DefaultBoxesInPixels(DefaultBoxGenerator):
    """SSD's anchors are fractions of the input. These keep their size in a smaller window."""

    def __init__(self, anchors: Anchors, input_px: int) -> None:
        scales = [size / input_px for size in anchors["sizes"]]
        super().__init__(anchors["ratios"], scales=scales, steps=SSD_STRIDES, clip=False)
        self.sides_px = [pairs.clamp(max=1) * input_px for pairs in self._wh_pairs]

    def forward(self, image_list, feature_maps):
        window = torch.tensor(image_list.tensors.shape[:1:-1])
        self._wh_pairs = [sides / window for sides in self.sides_px]
        # The boxes are scaled by the size that each image had before it was padded.
        padded = [tuple(image_list.tensors.shape[2:])] * len(image_list.image_sizes)
        return super().forward(type(image_list)(image_list.tensors, padded), feature_maps)


class _SsdBackbone(nn.Module):
    """Three maps of the ResNet, and three more that each halve the last."""

    out_channels = (128, 256, 512, CHANNELS, CHANNELS, CHANNELS)

    def __init__(self) -> None:
        super().__init__()
        net = _resnet()
        first = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1, net.layer2)
        self.body = nn.ModuleList([first, net.layer3, net.layer4])
        self.extra = nn.ModuleList(
            nn.Sequential(nn.Conv2d(channels, CHANNELS, 3, 2, 1), nn.ReLU())
            for channels in self.out_channels[2:5]
        )
        _initialise(self.extra)

    def forward(self, features: torch.Tensor) -> dict[str, torch.Tensor]:
        maps = {}
        for level, block in enumerate([*self.body, *self.extra]):
            features = maps[str(level)] = block(features)
        return maps


def _pyramid(layers: list[int], extra_blocks: nn.Module) -> nn.Module:
    returned = {f"layer{layer}": str(place) for place, layer in enumerate(layers)}
    channels = [32 << layer for layer in layers]
    return BackboneWithFPN(_resnet(), returned, channels, CHANNELS, extra_blocks)


def _resnet() -> nn.Module:
    """Pretrained on ImageNet, with frozen batch norm. Only two of its layers are trained."""
    net = resnet18(norm_layer=_FrozenBatchNorm)
    net.load_state_dict(_pretrained())
    for name, parameter in net.named_parameters():
        parameter.requires_grad = name.startswith(("layer2", "layer3")) and parameter.ndim > 1
    return net


@cache
def _pretrained() -> dict[str, torch.Tensor]:
    return load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))


def _initialise(*parts: nn.Module) -> None:
    """torchvision's own initialisation of a head is made for 256 channels."""
    for part in parts:
        for module in part.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
