"""Every option, declared once. The keywords, the command line and `batch` all follow from this.

An option is a field of `Spec` and a line in one of these groups. A task takes whole groups, and a
group's docstring is its heading in the help.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypedDict, get_args

from anchorsmith import formats
from anchorsmith.detectors.profiles import PROFILES

Location = str | os.PathLike[str]
SizeLike = int | tuple[int, int] | str
"""640, (640, 384) or "640x384": width first."""

MAX_SIDE_PX = 1_000_000
MAX_PROBLEMS = 1_000_000
SHARE = (0, 1)
HYPERPARAMETERS = {
    "mosaic": SHARE,
    "scale": (0, 0.99),
    "translate": SHARE,
    "degrees": (0, 180),
    "shear": (0, 60),
    "jitter": (0, 0.49),
    "resize": (0.2, 5),
    "iou_thresh": SHARE,
    "new_coords": SHARE,
}


class Option(NamedTuple):
    help: str
    metavar: str = ""
    default: Any = None
    """None where there is none, or where it follows from other options."""
    within: tuple[float, float] | None = None
    flag: str | None = ""
    """By default the name, with dashes. None if the command line has no flag for it."""
    type: Any = None
    """Filled in from the annotation."""

    @property
    def full_help(self) -> str:
        return self.help + ("" if self.default is None else f" [default: {self.default}]")


class Model(TypedDict, total=False):
    """Your detector"""

    detector: Annotated[
        str,
        Option(f"Go by how it trains: {', '.join(PROFILES)}.", "DETECTOR", flag="--for"),
    ]
    config: Annotated[
        Location,
        Option(
            "Take the detector and its anchors from a YOLOv5 or YOLOv7 model YAML or checkpoint, "
            "or from a Darknet cfg. Other options override it.",
            "FILE",
        ),
    ]


class Scaling(TypedDict, total=False):
    """The network's input"""

    size: Annotated[SizeLike, Option("Its size. [default: the detector's, or 640]", "640|WxH")]
    resize: Annotated[
        str, Option("How images reach that size. [default: the detector's, or letterbox]")
    ]
    tile: Annotated[SizeLike, Option("You train on tiles of this many image pixels.", "1024|WxH")]


class DatasetReading(TypedDict, total=False):
    """Reading the dataset"""

    format: Annotated[str, Option(f"If it is not recognised: {', '.join(formats.NAMES)}.", "NAME")]
    split: Annotated[str, Option("Which splits to read, or all. [default: train]", "NAME")]
    images: Annotated[Location, Option("Where the images are, for their sizes.", "DIR")]
    image_sizes: Annotated[
        Location, Option("A CSV table of each image's name, width and height.", "FILE")
    ]
    image_size: Annotated[SizeLike, Option("The size of images that are not at hand.", "WxH")]
    sizes_from: Annotated[str, Option("Whom to believe if annotations and images differ in size.")]
    columns: Annotated[
        Mapping[str, str],
        Option("What the columns of a table or a text file hold.", "ROLE=COLUMN,..."),
    ]
    box_layout: Annotated[str, Option("What a box's four numbers mean.")]
    max_unreadable: Annotated[
        float,
        Option(
            "How much of the data may be in files that cannot be parsed.", "PERCENT", 1, (0, 100)
        ),
    ]
    max_faults: Annotated[
        float, Option("How many of the boxes may be faulty and left out.", "PERCENT", 5, (0, 100))
    ]
    problems: Annotated[
        int, Option("How many problems of each kind to list.", "", 3, (0, MAX_PROBLEMS), flag=None)
    ]


class Choosing(TypedDict, total=False):
    """Choosing boxes"""

    classes: Annotated[Sequence[str], Option("Keep only these classes.", "A,B")]
    exclude_classes: Annotated[Sequence[str], Option("Leave these classes out.", "A,B")]
    min_size: Annotated[
        float, Option("Leave out boxes with a side under this, at the input.", "PX")
    ]
    max_size: Annotated[
        float, Option("Leave out boxes with a side over this.", "PX", within=(0, MAX_SIDE_PX))
    ]
    trim: Annotated[
        float,
        Option(
            "Leave out this share of the smallest and of the largest.", "PERCENT", None, (0, 20)
        ),
    ]
    skip_difficult: Annotated[bool, Option("Leave out boxes that are marked difficult.")]


class Matching(TypedDict, total=False):
    """The anchors in use, and how you train"""

    current: Annotated[
        Iterable[Any],
        Option('The anchors in use, finest first; or "sizes=32,64 ratios=0.5,1".', '"W,H W,H ..."'),
    ]
    strides: Annotated[Sequence[int], Option("The stride of each level, finest first.", "8,16,32")]
    anchor_t: Annotated[
        float,
        Option("An anchor matches a box within this many times its sides.", "", 4, (1.01, 100)),
    ]
    match_iou: Annotated[float, Option("Match from this IoU, and not by sides.", within=SHARE)]
    augment: Annotated[
        bool,
        Option(
            "Whether you train with the detector's augmentation. [default: yes]",
            flag="--augment/--no-augment",
        ),
    ]
    hyp: Annotated[Location, Option("Your YOLOv5 or YOLOv7 file of hyperparameters.", "FILE")]
    hyperparameters: Annotated[
        Mapping[str, float], Option(f"Set any of {', '.join(HYPERPARAMETERS)}.", "NAME=VALUE,...")
    ]
    no_current: Annotated[bool, Option("The model has no anchors yet.", flag=None)]
    unmasked: Annotated[
        Iterable[Any], Option("Anchors in Darknet's list that no mask uses.", flag=None)
    ]


class Shaping(TypedDict, total=False):
    """The anchors to fit"""

    anchors: Annotated[int, Option("How many in all. [default: the detector's, or 9]")]
    refit: Annotated[bool, Option("Fit every anchor to the boxes that the detector trains on.")]
    levels: Annotated[
        int, Option("How many outputs share them. [default: 3 if that divides them, else 1]")
    ]
    ratios: Annotated[
        int, Option("How many aspect ratios, for a detector that takes those. [default: 3]")
    ]
    by_level: Annotated[
        bool, Option("Keep small anchors off coarse levels.", flag="--by-level/--no-by-level")
    ]
    level_floor: Annotated[
        float, Option("How small is too small for a level, in its strides.", "", 2, (0, 32))
    ]


class Searching(TypedDict, total=False):
    """The search"""

    objective: Annotated[str, Option("Maximise mean IoU, or YOLOv5's fitness.", default="iou")]
    weight: Annotated[str, Option("Make each class, or each scale, count equally.")]
    scale_jitter: Annotated[
        float, Option("Allow for scaling by up to this share, such as 0.5.", within=(0, 0.95))
    ]
    method: Annotated[str, Option("How to search.", default="climb")]
    restarts: Annotated[
        int,
        Option(
            "How many searches to run. [default: 12; 2 with a detector; 1 for a classic method]"
        ),
    ]
    seed: Annotated[int, Option("The same seed gives the same anchors.", default=0)]
    ceiling: Annotated[bool, Option("Also prove how well any anchors could score.")]


class Thresholds(TypedDict, total=False):
    """Thresholds"""

    min_bpr: Annotated[
        float,
        Option(
            "The least share of training boxes that are not missed. [default: by detector]",
            within=SHARE,
        ),
    ]
    min_class_bpr: Annotated[
        float, Option("The same for each class with ten or more missed boxes.", within=SHARE)
    ]
    min_iou: Annotated[float, Option("The least mean IoU. [default: any]", within=SHARE)]
    min_fitness: Annotated[float, Option("The least fitness. [default: any]", within=SHARE)]


class Sweeping(TypedDict, total=False):
    """The sweep"""

    over: Annotated[str, Option("What to vary.", default="anchors")]
    values: Annotated[
        Sequence[int | str], Option("The values to try, such as 3-12 or 320,640.", "A,B,C-D")
    ]


class Service(TypedDict, total=False):
    """On a service"""

    # All but `upload` are fields of `CreateJobRequest`.
    dataset: Annotated[str, Option("The name to keep the result under.", "NAME")]
    version: Annotated[
        str, Option("The dataset's version. Its first job pins it to its content.", "NAME")
    ]
    labels: Annotated[
        Mapping[str, str],
        Option("A label for the job and its result.", "NAME=VALUE", flag="--label"),
    ]
    request_id: Annotated[str, Option("A repeat with the same id gives the same job.", "ID")]
    timeout: Annotated[float, Option("Fail the job if it takes longer.", "SECONDS")]
    repin: Annotated[bool, Option("Renew a pin from a release that read files differently.")]
    upload: Annotated[bool, Option("Read the boxes here and send them to the service.")]


class InspectOptions(Model, Scaling, DatasetReading, Choosing, Service, total=False):
    pass


class CheckOptions(Thresholds, Matching, InspectOptions, total=False):
    pass


class FitOptions(Shaping, Searching, Matching, InspectOptions, total=False):
    pass


class SweepOptions(Sweeping, FitOptions, total=False):
    pass


class CompareOptions(FitOptions, total=False):
    other: Annotated[Location, Option("The second dataset.", flag=None)]


def declared(*groups: type) -> dict[str, Option]:
    """The options of these groups, by name."""
    options = {}
    for group in groups:
        for name, line in group.__annotations__.items():
            type_, option = get_args(line)
            options[name] = option._replace(type=type_)
    return options


OPTIONS = declared(CheckOptions, SweepOptions, CompareOptions)
GROUPS = {
    str(group.__doc__): tuple(declared(group))
    for group in (
        Model,
        Thresholds,
        Sweeping,
        Scaling,
        Matching,
        Shaping,
        DatasetReading,
        Choosing,
        Searching,
        Service,
    )
}
"""The names of the options under each heading of the help."""
SERVICE_ONLY = tuple(declared(Service))
LOCATIONS = ("source", "other", "images", "image_sizes")
AFTER_READING = frozenset(declared(Model, Matching, Shaping, Searching, Thresholds, Sweeping))
"""These cannot change what is read from the files. Any other option is taken to."""
