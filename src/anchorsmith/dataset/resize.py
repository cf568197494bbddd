"""Scales boxes as their images are scaled for the network."""

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, F64, U16, Floats, Indices


def needs_image_sizes(normalized: bool, spec: v1.Spec) -> bool:
    """Fractions can be stretched without them, and pixels can be left as they are."""
    free_resize = v1.Spec.STRETCH if normalized else v1.Spec.NONE
    return spec.HasField("tile") or spec.resize != free_resize


def to_input_px(
    sizes: F32, normalized: bool, image: Indices, image_sizes: F32, spec: v1.Spec
) -> F32:
    """`sizes` is (2, boxes), `image_sizes` is (2, images), and `image` gives each box's image."""
    image_px = _known(image_sizes)
    factors = _factors(image_px, spec)
    if normalized:
        factors = factors * image_px
    scaled: F32 = (sizes * factors.take(image, axis=1)).astype(np.float32)
    if spec.HasField("tile"):
        np.minimum(scaled, np.reshape(tile_px(spec), (2, 1)), out=scaled, casting="same_kind")
    return scaled


def frames_px(image_sizes: F32, spec: v1.Spec) -> U16:
    """Returns (2, images): the size of each whole image, at the scale of the input."""
    image_px = _known(image_sizes)
    return as_frames(image_px * _factors(image_px, spec))


def tile_px(spec: v1.Spec) -> tuple[float, float]:
    """A tile's size at the scale of the input, or zeros if there are no tiles."""
    tile = as_column(spec.tile)
    width, height = (tile * _factors(_known(tile), spec)).ravel().tolist()
    return width, height


def as_frames(sizes: F64) -> U16:
    return np.rint(sizes).clip(1, 60_000).astype(np.uint16)


def as_column(size: v1.Size) -> F64:
    return np.array([[size.width], [size.height]], np.float64)


def _factors(image_px: F64, spec: v1.Spec) -> F64:
    """Returns (2, images): by how much each image's width and height are scaled."""
    target = as_column(spec.size)
    # With tiles, it is a tile that is scaled to the input. A smaller image is padded to one.
    shown = as_column(spec.tile) if spec.HasField("tile") else image_px
    if spec.resize == v1.Spec.NONE:
        factors = np.ones(1)
    elif spec.resize == v1.Spec.STRETCH:
        factors = target / shown
    elif spec.resize == v1.Spec.SHORT_SIDE:
        factors = np.minimum(target.min() / shown.min(axis=0), target.max() / shown.max(axis=0))
    else:
        factors = (target / shown).min(axis=0)
    return np.broadcast_to(factors, image_px.shape)


def _known(image_sizes: Floats) -> F64:
    """A size is only unknown where it cancels out, so any will do."""
    return np.where(image_sizes > 0, image_sizes, 1).astype(np.float64)
