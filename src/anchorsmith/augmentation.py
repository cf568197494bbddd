"""What a trainer does to an image and its boxes. `engine/augment.py` simulates it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Augmentation:
    """The steps, in the order that they happen. Sizes are in input pixels."""

    tile: tuple[float, float] = (0, 0)
    """The image is cut into pieces of this size."""
    window: tuple[float, float] = (0, 0)
    """What the network sees at once. Without one, that is the whole image."""
    expand: float = 1
    """Half of the images are put on a canvas of up to this many times their sides, as in SSD."""
    crop: float = 0
    """The share of images that are then cut to 30% or more of each side."""
    keeps_aspect: bool = False
    """Whether the outcome of those two is scaled to the window, and not stretched to it."""
    mosaic: float = 0
    """The share of samples that join four images."""
    degrees: float = 0
    shear: float = 0
    scale: tuple[float, float] = (1, 1)
    aspect: float = 0
    """One side shrinks by the ratio of two numbers that are each within this of 1."""
    translate: float = 0
    """The image shifts by up to this share of the window."""
    roams: bool = False
    """Whether the image lies anywhere in the window, or the window anywhere in the image."""
    jitter: float = 0
    """Each edge of the window moves by up to this share of it, and the rest is stretched to fit."""
    resize: float = 1
    """Darknet's: the edges move further, as for zooming in or out by up to this factor."""
    zoom: tuple[float, float] = (1, 1)
    """Of the window and all in it, as in training at several input sizes."""
    smallest_px: float = 0
    """A box is dropped unless both of its sides are longer."""
    least_area: float = 0
    """The share of a box that must be left in the window."""
    most_aspect: float = 1e9
