"""A CSV table of image sizes, for when the images are not at hand."""

from anchorsmith.dataset.find.images import image_stem
from anchorsmith.errors import InputError, Reason
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.tables.columns import Roles, box_of, roles_of
from anchorsmith.formats.tables.sheet import find_header, read_sheet

Sizes = dict[str, tuple[float, float]]
"""By the image's name without folder or suffix."""


def read_sizes(data: bytes, path: str) -> Sizes | None:
    """None if the table does not have the columns."""
    from anchorsmith.formats.tables.cells import numbers

    if not (header := find_header(data := to_utf8(data), _understand)):
        return None
    try:
        rows = [
            row
            for cells, _, _ in read_sheet(data, header)
            for row in zip(
                cells["image"].to_pylist(),
                *(numbers(cells[side]).tolist() for side in "wh"),
                strict=True,
            )
        ]
    except Unreadable as error:
        raise InputError(Reason.BAD_DATASET, f"cannot read {path}: {error}") from None
    sizes: Sizes = {}
    for name, width, height in rows:
        size = width, height
        usable = name and size[0] > 0 and size[1] > 0
        if usable and sizes.setdefault(image_stem(name.strip()), size) != size:
            raise InputError(Reason.AMBIGUOUS_DATASET, f"{path} gives {name} two different sizes")
    return sizes


def _understand(cells: list[str]) -> Roles | None:
    roles = roles_of(cells, {})
    places = {
        "image": roles.get("image", roles.get("class", -1)),
        "w": roles.get("image_width", roles.get("w", -1)),
        "h": roles.get("image_height", roles.get("h", -1)),
    }
    return places if min(places.values()) >= 0 and not box_of(roles) else None
