"""Scales boxes as their images are scaled for the network."""

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, F64, U16, Indices


def needs_image_sizes(normalized: bool, spec: v1.Spec) -> bool:
    return spec.HasField("tile") or spec.resize != (v1.Spec.STRETCH if normalized else v1.Spec.NONE)


def to_input_px(
    sizes: F32, normalized: bool, image: Indices, image_sizes: F32, spec: v1.Spec
) -> F32:
    """`sizes` is (2, boxes), `image_sizes` is (2, images), and `image` gives each box's image."""
    frames = _known(image_sizes)
    factors = _factors(frames, spec) * (frames if normalized else 1)
    scaled: F32 = (sizes * factors.take(image, axis=1)).astype(np.float32)
    if spec.HasField("tile"):
        np.minimum(scaled, np.reshape(tile_px(spec), (2, 1)), out=scaled, casting="same_kind")
    return scaled


def frames_px(image_sizes: F32, spec: v1.Spec) -> U16:
    """The size of each whole image, at the scale of the input."""
    frames = _known(image_sizes)
    return np.rint(frames * _factors(frames, spec)).clip(1, 60_000).astype(np.uint16)


def tile_px(spec: v1.Spec) -> tuple[float, float]:
    """At the scale of the input; zeros if there are no tiles."""
    tile = _column(spec.tile)
    width, height = (tile * _factors(_known(tile), spec)).ravel().tolist()
    return width, height


def _factors(frames: F64, spec: v1.Spec) -> F64:
    """An image that is smaller than a tile is padded to one."""
    target = _column(spec.size)
    shown = np.broadcast_to(_column(spec.tile), frames.shape) if spec.HasField("tile") else frames
    if spec.resize == v1.Spec.NONE:
        return np.ones_like(frames)
    if spec.resize == v1.Spec.STRETCH:
        return target / shown
    if spec.resize == v1.Spec.SHORT_SIDE:
        fit = np.minimum(target.min() / shown.min(axis=0), target.max() / shown.max(axis=0))
    else:
        fit = (target / shown).min(axis=0)
    return np.broadcast_to(fit, frames.shape)


def _known(image_sizes: F32 | F64) -> F64:
    return np.where(image_sizes > 0, image_sizes, 1).astype(np.float64)


def _column(size: v1.Size) -> F64:
    return np.array([[size.width], [size.height]], np.float64)
