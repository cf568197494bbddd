"""Every option, declared once. The keywords, the command line and `batch` all follow from this.

An option is a field of `Spec` and a line in one of these groups. A task takes whole groups.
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
    "iou_thresh": SHARE,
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


class Reading(TypedDict, total=False):
    """Which boxes are read, and how they are scaled."""

    format: Annotated[str, Option(f"One of {', '.join(formats.NAMES)}.", "NAME")]
    split: Annotated[str, Option("Splits to read, or all. [default: train]", "NAME")]
    images: Annotated[Location, Option("Where the images are, for their sizes.", "DIR")]
    image_sizes: Annotated[Location, Option("A CSV table of name, width and height.", "FILE")]
    image_size: Annotated[SizeLike, Option("For images whose size is found nowhere.", "WxH")]
    columns: Annotated[
        Mapping[str, str], Option("Of a table, or of rows of text.", "ROLE=COLUMN,...")
    ]
    box_layout: Annotated[str, Option("How a box's four numbers are meant.")]
    classes: Annotated[Sequence[str], Option("Keep only these classes.", "A,B")]
    exclude_classes: Annotated[Sequence[str], Option("Leave these classes out.", "A,B")]
    min_size: Annotated[float, Option("The least for a box's shorter side.", "PX")]
    max_size: Annotated[
        float, Option("The most for a box's longer side.", "PX", within=(0, MAX_SIDE_PX))
    ]
    trim: Annotated[float, Option("Drop this much at each extreme.", "PERCENT", within=(0, 20))]
    skip_difficult: Annotated[bool, Option("Leave out boxes marked difficult.")]
    max_unreadable: Annotated[
        float, Option("Of the bytes, in files that cannot be parsed.", "PERCENT", 1, (0, 100))
    ]
    sizes_from: Annotated[str, Option("Where declared sizes and the images disagree.")]
    problems: Annotated[
        int, Option("How many to list a reason.", default=3, within=(0, MAX_PROBLEMS), flag=None)
    ]
    size: Annotated[SizeLike, Option("Input size. [default: 640]", "640|WxH")]
    resize: Annotated[str, Option("How images reach that size. [default: letterbox]")]
    tile: Annotated[
        SizeLike, Option("Training is on pieces of this many image pixels.", "1024|WxH")
    ]


class Model(TypedDict, total=False):
    """Whose defaults to take. Other options override them."""

    detector: Annotated[str, Option(", ".join(PROFILES) + ".", "DETECTOR", flag="--for")]
    config: Annotated[
        Location, Option("A YOLOv5 or YOLOv7 model YAML or checkpoint, or a Darknet cfg.", "FILE")
    ]


class Matching(TypedDict, total=False):
    """The anchors in use, and when a box matches one."""

    current: Annotated[
        Iterable[Any],
        Option('The anchors in use, finest first; or "sizes=32,64 ratios=0.5,1".', '"W,H W,H ..."'),
    ]
    strides: Annotated[Sequence[int], Option("One a level, finest first.", "8,16,32")]
    anchor_t: Annotated[float, Option("Match factor.", default=4, within=(1.01, 100))]
    match_iou: Annotated[float, Option("Match by this IoU, and not by --anchor-t.", within=SHARE)]
    augment: Annotated[
        bool,
        Option("Go by the detector's augmentation. [default: yes]", flag="--augment/--no-augment"),
    ]
    hyp: Annotated[Location, Option("YOLOv5's or YOLOv7's file of hyperparameters.", "FILE")]
    hyperparameters: Annotated[
        Mapping[str, float], Option(f"Of {', '.join(HYPERPARAMETERS)}.", "NAME=VALUE,...")
    ]
    no_current: Annotated[bool, Option("The model has no anchors yet.", flag=None)]
    unmasked: Annotated[
        Iterable[Any], Option("Anchors in Darknet's list that no mask uses.", flag=None)
    ]


class Searching(TypedDict, total=False):
    anchors: Annotated[int, Option("How many. [default: 9, or as the detector has]")]
    levels: Annotated[int, Option("[default: 3 where that divides the anchors, else 1]")]
    by_level: Annotated[
        bool, Option("Suit anchors to their strides.", flag="--by-level/--no-by-level")
    ]
    refit: Annotated[bool, Option("Fit every anchor anew, whether or not that matches more boxes.")]
    level_floor: Annotated[float, Option("In strides.", default=2, within=(0, 32))]
    ratios: Annotated[int, Option("For detectors that take aspect ratios. [default: 3]")]
    objective: Annotated[str, Option("Mean IoU or fitness.", default="iou")]
    weight: Annotated[str, Option("Make each class or scale count equally.")]
    scale_jitter: Annotated[
        float, Option("Allow for scale augmentation, such as 0.5.", within=(0, 0.95))
    ]
    method: Annotated[str, Option("How to search.", default="climb")]
    ceiling: Annotated[bool, Option("Prove how well any anchors could score.")]
    seed: Annotated[int, Option("Of the search.", default=0)]
    restarts: Annotated[int, Option("[default: 12; 1 for a classic method]")]


class Thresholds(TypedDict, total=False):
    min_bpr: Annotated[
        float, Option("The least share matched. [default: by detector]", within=SHARE)
    ]
    min_class_bpr: Annotated[
        float, Option("For a class with 10 or more unmatched boxes.", within=SHARE)
    ]
    min_iou: Annotated[float, Option("The least mean IoU. [default: any]", within=SHARE)]
    min_fitness: Annotated[float, Option("[default: any]", within=SHARE)]


class Sweeping(TypedDict, total=False):
    over: Annotated[str, Option("What to vary.", default="anchors")]
    values: Annotated[Sequence[int | str], Option("Such as 3-12 or 320,640.", "A,B,C-D")]


class Service(TypedDict, total=False):
    """For a job on a service. All but `upload` are fields of `CreateJobRequest`."""

    dataset: Annotated[str, Option("The dataset's name on the service.", "NAME")]
    version: Annotated[str, Option("Pinned to the content of its first job.", "NAME")]
    labels: Annotated[Mapping[str, str], Option("Repeat for more.", "NAME=VALUE", flag="--label")]
    request_id: Annotated[str, Option("A repeat with the same id gives the same job.", "ID")]
    timeout: Annotated[float, Option("Fail the job if it takes longer.", "SECONDS")]
    repin: Annotated[bool, Option("Renew a pin from a release that read files differently.")]
    upload: Annotated[bool, Option("Read the boxes here and send them to the service.")]


class InspectOptions(Model, Reading, Service, total=False):
    pass


class CheckOptions(Thresholds, Matching, InspectOptions, total=False):
    pass


class FitOptions(Searching, Matching, InspectOptions, total=False):
    pass


class SweepOptions(Sweeping, FitOptions, total=False):
    pass


class CompareOptions(FitOptions, total=False):
    other: Annotated[Location, Option("The second dataset.", flag=None)]


def declared(*groups: type) -> dict[str, Option]:
    """The options of these groups, by name."""
    lines = {name: get_args(line) for g in groups for name, line in g.__annotations__.items()}
    return {name: option._replace(type=type_) for name, (type_, option) in lines.items()}


OPTIONS = declared(CheckOptions, SweepOptions, CompareOptions)
SERVICE_ONLY = tuple(declared(Service))
LOCATIONS = ("source", "other", "images", "image_sizes")
AFTER_READING = frozenset(declared(Model, Matching, Searching, Thresholds, Sweeping))
"""These cannot change what is read from the files. Any other option is taken to."""
