"""Why a box is left out."""

from enum import IntEnum


class Skip(IntEnum):
    """The lower-case name is the reason that users see. The numbers go into digests."""

    KEPT = 0
    MALFORMED = 1
    NOT_A_NUMBER = 2
    NOT_NORMALIZED = 3
    NOT_PIXELS = 4
    NO_AREA = 5
    OUTSIDE_IMAGE = 6
    UNKNOWN_IMAGE = 7
    NO_IMAGE_SIZE = 8
    DUPLICATE = 9
    CROWD = 10
    IGNORED = 11
    """What the format itself says is no object: DontCare, a track out of view, a prediction."""
    NOT_A_BOX = 12
    """A point, a line or another shape without area."""
    OTHER_CLASS = 13
    DIFFICULT = 14
    TOO_SMALL = 15
    TOO_LARGE = 16
    OUTLIER = 17
    EXTRA_COLUMN = 18
    NO_IMAGE = 19
    OTHER_SPLIT = 20
    """Its image is not among those of its split, but elsewhere."""

    @property
    def reason(self) -> str:
        return self.name.lower()


CLIPPED = "clipped"
UNREADABLE_FILE = "unreadable_file"

FAULTS = {
    Skip.MALFORMED: "are not one box of four numbers, with a class as this format writes it",
    Skip.NOT_A_NUMBER: "have a coordinate that is missing or not a number",
    Skip.NOT_NORMALIZED: "hold pixel values where the format wants fractions of the image, 0 to 1",
    Skip.NOT_PIXELS: "hold fractions of the image where the format wants pixels",
    Skip.NO_AREA: "have a width or height of zero or less",
    Skip.OUTSIDE_IMAGE: "lie mostly outside their image",
    Skip.UNKNOWN_IMAGE: "belong to an image that their file does not list",
    Skip.NO_IMAGE_SIZE: "are on images of unknown size",
    Skip.EXTRA_COLUMN: "have a sixth column that is no confidence, as with an angle or an identity",
    Skip.NO_IMAGE: "have no image, while other labels of their folder have",
}
"""The reasons that mean bad data. When they cover too many boxes, the dataset is refused."""
