"""Scales boxes as their images are scaled for the network."""

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, Indices


def to_input_px(
    sizes: F32, normalized: bool, image: Indices, image_sizes: F32, spec: v1.Spec
) -> F32:
    """`sizes` is (2, boxes), `image_sizes` is (2, images), and `image` gives each box's image."""
    target = np.array([[spec.size.width], [spec.size.height]], np.float64)
    frames = np.where(image_sizes > 0, image_sizes, 1).astype(np.float64)
    if spec.resize == v1.Spec.NONE:
        factors = np.ones_like(frames)
    elif spec.resize == v1.Spec.STRETCH:
        factors = target / frames
    elif spec.resize == v1.Spec.SHORT_SIDE:
        fit = np.minimum(target.min() / frames.min(axis=0), target.max() / frames.max(axis=0))
        factors = np.broadcast_to(fit, frames.shape)
    else:
        factors = np.broadcast_to((target / frames).min(axis=0), frames.shape)
    if normalized:
        factors = factors * frames
    scaled: F32 = (sizes * factors.take(image, axis=1)).astype(np.float32)
    return scaled
