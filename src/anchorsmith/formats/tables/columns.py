"""Finds the *role* of each column of a table, from its name or from the user's `--columns`."""

import re
from collections.abc import Collection, Mapping, Sequence

from anchorsmith.formats.labels import BoxLayout

Roles = dict[str, int]
"""The place of the column that plays each role."""

NO_COLUMNS = (
    "no columns give a box; name or number them, as in "
    "--columns image=1,xmin=2,ymin=3,xmax=4,ymax=5,class=6"
)
TRUTHS = ("1", "1.0", "1,0", "true", "yes")
THOUSANDS = r"^[1-9]\d{0,2}([%s]\d{3})+$"
MAY_BE_THOUSANDS = (
    "%s may be thousands or a decimal; save the numbers without separators of thousands, or with "
    "another number of decimals"
)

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
"""Each role's usual names, the likeliest first."""

PAIRED_SPELLINGS = {
    ("xmin", "ymin"): ("xmin ymin", "x0 y0", "x1 y1", "left top", "xtl ytl"),
    ("xmax", "ymax"): ("xmax ymax", "x2 y2", "x1 y1", "right bottom", "xbr ybr"),
    ("cx", "cy"): ("cx cy", "xc yc", "xcenter ycenter", "centerx centery", "xcentre ycentre"),
    ("x", "y"): ("x y",),
    ("w", "h"): ("w h", "bw bh", "boxwidth boxheight", "bboxwidth bboxheight", "width height"),
    ("width", "height"): ("width height",),
}
"""The same for roles that come in pairs. The last pair may be the box's size or the image's."""

BOXES: dict[tuple[str, ...], tuple[BoxLayout, ...]] = {
    ("xmin", "ymin", "xmax", "ymax"): ("xyxy",),
    ("xmin", "ymin", "w", "h"): ("xywh",),
    ("cx", "cy", "w", "h"): ("cxcywh",),
    ("x", "y", "w", "h"): ("xywh", "cxcywh"),
    ("bbox",): ("xywh", "xyxy", "cxcywh"),
}
"""The roles that make up a box, and what their numbers may mean."""


def roles_of(header: Sequence[str], given: Mapping[str, str]) -> Roles:
    """`given` has the columns that the user chose, by name or number. The rest go by name."""
    names = list(map(_plain, header))
    roles = {}
    for role, column in given.items():
        if column.isdecimal():
            if 0 < int(column) <= len(names):
                roles[role] = int(column) - 1
        elif _plain(column) in names:
            roles[role] = names.index(_plain(column))

    def free(spellings: str) -> list[int]:
        """For each spelling, the first column of that name that has no role yet, if any."""
        places = []
        for name in spellings.split():
            variants = (name, f"bbox{name}", f"box{name}", f"roi{name}")
            named = (place for place, written in enumerate(names) if written in variants)
            places += [place for place in named if place not in roles.values()][:1]
        return places

    for role, spellings in (*SPELLINGS.items(), ("image", "name")):
        for place in free(spellings):
            roles.setdefault(role, place)
    # With a third point, x1 and x2 are a polygon's and not a box's.
    if "x3" not in names:
        for pair, options in PAIRED_SPELLINGS.items():
            for places in map(free, options):
                is_wanted = "width" in pair or not box_of(roles)
                if is_wanted and len(places) == 2 and not roles.keys() & pair:
                    roles.update(zip(pair, places, strict=True))
    if not box_of(roles) and "bbox" in names:
        roles["bbox"] = names.index("bbox")
        if "w" in roles:
            roles["width"] = roles.pop("w")
            roles["height"] = roles.pop("h")
    return roles


def box_of(roles: Collection[str]) -> tuple[str, ...]:
    """Returns the roles that give the box, or none if there are not enough."""
    return next((box for box in BOXES if set(box).issubset(roles)), ())


def roles_with_box(header: Sequence[str], given: Mapping[str, str]) -> Roles | None:
    """`roles_of`, or None unless the columns give a box and include all that the user chose."""
    roles = roles_of(header, given)
    return roles if box_of(roles) and roles.keys() >= given.keys() else None


def _plain(name: str) -> str:
    """In lower case, without punctuation or a unit in brackets."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.lower())
