"""An image's size from its header. Pixels are never decoded."""

import io
import struct
from typing import Any

IMAGE_SUFFIXES = frozenset(
    {"jpg", "jpeg", "jfif", "mpo", "png", "bmp", "gif", "webp", "avif", "heic", "heif"}
    | {"tif", "tiff", "dng", "jp2", "ppm", "pgm", "pbm", "pnm"}
)
WEBP_HAS_EXIF = 8
HEADER_REVISION = 1
"""Rises whenever the same image could give another size, so that kept sizes are not used."""


def image_size(file: Any) -> tuple[int, int]:
    """Width and height as shown, after any EXIF rotation; (0, 0) if the file does not say."""
    import imagesize

    start = file.read(32)
    file.seek(0)
    width, height = imagesize.get(file, exif_rotation=True)
    # imagesize does not look for EXIF in these two.
    is_png, is_webp = start.startswith(b"\x89PNG"), start[8:16] == b"WEBPVP8X"
    if width > 0 and (is_png or (is_webp and start[20] & WEBP_HAS_EXIF)):
        if (exif := _exif_chunk(file, is_png)) is None:
            return 0, 0
        width, height = (height, width) if exif and _is_sideways(exif) else (width, height)
    return (width, height) if width > 0 and height > 0 else (0, 0)


def _exif_chunk(file: Any, is_png: bool) -> bytes | None:
    """Empty if there is none. None if the file ends before that is known."""
    file.seek(8 if is_png else 12)
    while len(header := file.read(8)) == 8:
        name, length = (
            (header[4:], int.from_bytes(header[:4]))
            if is_png
            else (header[:4], int.from_bytes(header[4:], "little"))
        )
        if name == b"IDAT":
            return b""
        if name.upper() == b"EXIF":
            data: bytes = file.read(wanted := min(length, 1 << 20))
            return data if len(data) == wanted else None
        file.seek(length + (4 if is_png else length % 2), io.SEEK_CUR)
    return None


def _is_sideways(exif: bytes) -> bool:
    from PIL import ExifTags, Image

    tags = Image.Exif()
    try:
        tags.load(exif)
        return tags.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    except (SyntaxError, struct.error):
        return False
