"""An image's size from its header. Pixels are never decoded."""

from typing import Any

IMAGE_SUFFIXES = frozenset(
    {"jpg", "jpeg", "jfif", "mpo", "png", "bmp", "gif", "webp", "avif", "heic", "heif"}
    | {"tif", "tiff", "dng", "jp2", "ppm", "pgm", "pbm", "pnm"}
)


def image_size(file: Any) -> tuple[int, int]:
    """Width and height as shown, after any EXIF rotation; (0, 0) if the file does not say."""
    import imagesize

    width, height = imagesize.get(file, exif_rotation=True)
    return (width, height) if width > 0 and height > 0 else (0, 0)
