"""What the columns of a table mean, from their names or from the user's mapping."""

import re
from collections.abc import Mapping, Sequence

from anchorsmith.formats.labels import BoxLayout

Roles = dict[str, int]
"""The place of the column that plays each role."""

NO_COLUMNS = (
    "no columns give a box; name or number them, as in "
    "--columns image=1,xmin=2,ymin=3,xmax=4,ymax=5,class=6"
)
TRUTHS = ("1", "1.0", "1,0", "true", "yes")
SPELLINGS = {
    "image": "filename imagename imagepath imagefile filepath imageid image img imgname path file "
    "frame imageindex",
    "class": "class classname label labelname category categoryname celltype classid categoryid "
    "name type",
    "image_width": "imagewidth imgwidth imgw originalwidth",
    "image_height": "imageheight imgheight imgh originalheight",
    "crowd": "iscrowd isgroupof",
    "difficult": "difficult",
    "split": "split subset set",
}
BOXES: dict[tuple[str, ...], tuple[BoxLayout, ...]] = {
    ("xmin", "ymin", "xmax", "ymax"): ("xyxy",),
    ("xmin", "ymin", "w", "h"): ("xywh",),
    ("cx", "cy", "w", "h"): ("cxcywh",),
    ("x", "y", "w", "h"): ("xywh", "cxcywh"),
    ("bbox",): ("xywh", "xyxy", "cxcywh"),
}
"""The roles that make up a box, and the ways in which their numbers may be meant."""

FIRST_CORNER = ("xmin ymin", "x0 y0", "x1 y1", "left top", "xtl ytl")
LAST_CORNER = ("xmax ymax", "x2 y2", "x1 y1", "right bottom", "xbr ybr")
PAIRS = {
    ("xmin", "ymin"): FIRST_CORNER,
    ("xmax", "ymax"): LAST_CORNER,
    ("cx", "cy"): ("cx cy", "xc yc", "xcenter ycenter", "centerx centery", "xcentre ycentre"),
    ("x", "y"): ("x y",),
    ("w", "h"): ("w h", "bw bh", "boxwidth boxheight", "bboxwidth bboxheight", "width height"),
    ("width", "height"): ("width height",),
}


def roles_of(header: Sequence[str], mapping: Mapping[str, str]) -> Roles:
    """`width` and `height` are left over when they may be either the box's or the image's."""
    names = [_plain(name) for name in header]
    roles = {role: _place(names, column) for role, column in mapping.items()}
    roles = {role: place for role, place in roles.items() if place >= 0}

    def free(name: str) -> int:
        spellings = (name, f"bbox{name}", f"box{name}", f"roi{name}")
        places = (place for place, given in enumerate(names) if given in spellings)
        return next((place for place in places if place not in roles.values()), -1)

    for role, spellings in SPELLINGS.items():
        if places := [place for name in spellings.split() if (place := free(name)) >= 0]:
            roles.setdefault(role, places[0])
    if "image" not in roles and (place := free("name")) >= 0:
        roles["image"] = place
    for pair, options in PAIRS.items():
        # With a third point, x1 and x2 are a polygon's and not a box's.
        if (box_of(roles) and pair != ("width", "height")) or "x3" in names:
            continue
        for option in options:
            if not roles.keys() & set(pair) and min(places := [*map(free, option.split())]) >= 0:
                roles.update(zip(pair, places, strict=True))
    if not box_of(roles) and "bbox" in names:
        roles["bbox"] = names.index("bbox")
        if "w" in roles:
            roles["width"], roles["height"] = roles.pop("w"), roles.pop("h")
    return roles


def box_of(roles: Roles) -> tuple[str, ...]:
    """The roles that give the box; empty if there are not enough."""
    return next((box for box in BOXES if roles.keys() >= set(box)), ())


def _place(names: list[str], column: str) -> int:
    if column.isdecimal():
        return int(column) - 1 if int(column) <= len(names) else -1
    return names.index(_plain(column)) if _plain(column) in names else -1


def _plain(name: str) -> str:
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.lower())
