"""torchvision's RetinaNet, Faster R-CNN and SSD, which give boxes to anchors by IoU."""

from benchmarks.training.by_iou.arms import ARMS, anchors_of
from benchmarks.training.by_iou.train import train_and_validate

__all__ = ["ARMS", "DEFAULT_ARMS", "DEFAULT_STEPS", "anchors_of", "train_and_validate"]

DEFAULT_ARMS = ["stock", "advice", "halved", "centred"]
DEFAULT_STEPS = 800
