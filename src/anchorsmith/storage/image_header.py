"""An image's size from its header. Pixels are never decoded."""

import io
import struct
from typing import Any

from anchorsmith.storage import paths

ImageSize = tuple[int, int]
"""Width and height in pixels."""

UNKNOWN_SIZE = 0, 0
IMAGE_SUFFIXES = {
    *("jpg", "jpeg", "jfif", "mpo", "png", "bmp", "gif", "webp", "avif", "heic", "heif"),
    *("tif", "tiff", "dng", "jp2", "ppm", "pgm", "pbm", "pnm"),
}
WEBP_EXIF_FLAG = 8
ORIENTATION_TAG = 0x112
SIDEWAYS = range(5, 9)
"""The EXIF orientations that swap an image's sides."""
LARGEST_EXIF_BYTES = 1 << 20
HEADER_REVISION = 1
"""Rises whenever the same image could give another size, so that cached sizes are not used."""


def is_image(path: str) -> bool:
    return paths.suffix(path) in IMAGE_SUFFIXES


def image_size(file: Any) -> ImageSize:
    """The size as shown, after any EXIF rotation, or `UNKNOWN_SIZE` if the file does not say."""
    import imagesize

    start = file.read(32)
    file.seek(0)
    width, height = imagesize.get(file, exif_rotation=True)
    if min(width, height) <= 0:
        return UNKNOWN_SIZE

    # imagesize does not look for EXIF in these two formats.
    is_png = start.startswith(b"\x89PNG")
    if is_png or (start[8:16] == b"WEBPVP8X" and start[20] & WEBP_EXIF_FLAG):
        exif = _exif_chunk(file, is_png)
        if exif is None:
            return UNKNOWN_SIZE
        if exif and _is_sideways(exif):
            return height, width
    return width, height


def _exif_chunk(file: Any, is_png: bool) -> bytes | None:
    """Walks the chunks of a PNG or a WebP. Returns its EXIF, which is empty if it has none.

    Returns None if the file ends before that is known.
    """
    file.seek(8 if is_png else 12)
    while len(header := file.read(8)) == 8:
        if is_png:
            length, name = struct.unpack(">I4s", header)
            trailer = 4
        else:
            name, length = struct.unpack("<4sI", header)
            trailer = length % 2
        # A PNG's EXIF comes before its pixels.
        if name == b"IDAT":
            return b""
        if name.upper() == b"EXIF":
            length = min(length, LARGEST_EXIF_BYTES)
            exif: bytes = file.read(length)
            return exif if len(exif) == length else None
        file.seek(length + trailer, io.SEEK_CUR)
    return None


def _is_sideways(exif: bytes) -> bool:
    from PIL import Image

    tags = Image.Exif()
    try:
        tags.load(exif)
        return tags.get(ORIENTATION_TAG) in SIDEWAYS
    except (SyntaxError, struct.error):
        return False
