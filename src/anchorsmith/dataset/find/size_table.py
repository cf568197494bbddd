"""A CSV table of image sizes, for when the images are not at hand."""

from anchorsmith.dataset.find.images import image_stem
from anchorsmith.errors import ambiguous, bad_dataset
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.tables.columns import Roles, box_of, roles_of
from anchorsmith.formats.tables.sheet import find_header, read_sheet
from anchorsmith.storage.tree import Tree

SizeTable = dict[str, tuple[float, float]]
"""Width and height, by the image's name without folder or suffix."""

MEANINGS = {
    "class": "image",
    "image": "image",
    "w": "w",
    "h": "h",
    "image_width": "w",
    "image_height": "h",
}
"""What the roles of a table of boxes mean here. Of two with one meaning, the later counts."""


def read_sizes(tree: Tree, path: str) -> SizeTable | None:
    """Returns None if the file does not have the columns."""
    from anchorsmith.formats.tables.cells import numbers

    data = to_utf8(tree.read(path))
    header = find_header(data, _understand)
    if not header:
        return None
    sizes: SizeTable = {}
    try:
        for columns, _, _ in read_sheet(data, header):
            widths, heights = (numbers(columns[side]).tolist() for side in "wh")
            names = columns["image"].to_pylist()
            for name, width, height in zip(names, widths, heights, strict=True):
                size = width, height
                is_usable = name and width > 0 and height > 0
                if is_usable and sizes.setdefault(image_stem(name.strip()), size) != size:
                    raise ambiguous(f"{path} gives {name} two different sizes")
    except Unreadable as error:
        raise bad_dataset(f"cannot read {path}: {error}") from None
    return sizes


def _understand(cells: list[str]) -> Roles | None:
    roles = roles_of(cells, {})
    places = {meant: roles[role] for role, meant in MEANINGS.items() if role in roles}
    return places if len(places) == 3 and not box_of(roles) else None
