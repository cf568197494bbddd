from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Spec(_message.Message):
    __slots__ = ("task", "over", "values", "other", "source", "format", "split", "image_size", "images", "image_sizes", "problems", "columns", "box_layout", "classes", "exclude_classes", "min_size", "max_size", "trim", "skip_difficult", "weight", "max_unreadable", "sizes_from", "max_faults", "size", "resize", "tile", "anchors", "levels", "strides", "objective", "anchor_t", "seed", "restarts", "scale_jitter", "method", "ceiling", "detector", "current", "by_level", "level_floor", "match_iou", "ratios", "refit", "augment", "hyperparameters", "unmasked", "no_current", "min_bpr", "min_class_bpr", "min_iou", "min_fitness")
    class Resize(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        RESIZE_UNSPECIFIED: _ClassVar[Spec.Resize]
        LETTERBOX: _ClassVar[Spec.Resize]
        STRETCH: _ClassVar[Spec.Resize]
        NONE: _ClassVar[Spec.Resize]
        SHORT_SIDE: _ClassVar[Spec.Resize]
    RESIZE_UNSPECIFIED: Spec.Resize
    LETTERBOX: Spec.Resize
    STRETCH: Spec.Resize
    NONE: Spec.Resize
    SHORT_SIDE: Spec.Resize
    class Objective(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        OBJECTIVE_UNSPECIFIED: _ClassVar[Spec.Objective]
        IOU: _ClassVar[Spec.Objective]
        RATIO: _ClassVar[Spec.Objective]
    OBJECTIVE_UNSPECIFIED: Spec.Objective
    IOU: Spec.Objective
    RATIO: Spec.Objective
    class BoxLayout(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        BOX_LAYOUT_UNSPECIFIED: _ClassVar[Spec.BoxLayout]
        XYXY: _ClassVar[Spec.BoxLayout]
        XYWH: _ClassVar[Spec.BoxLayout]
        CXCYWH: _ClassVar[Spec.BoxLayout]
    BOX_LAYOUT_UNSPECIFIED: Spec.BoxLayout
    XYXY: Spec.BoxLayout
    XYWH: Spec.BoxLayout
    CXCYWH: Spec.BoxLayout
    class SizesFrom(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        SIZES_FROM_UNSPECIFIED: _ClassVar[Spec.SizesFrom]
        ANNOTATIONS: _ClassVar[Spec.SizesFrom]
        IMAGES: _ClassVar[Spec.SizesFrom]
    SIZES_FROM_UNSPECIFIED: Spec.SizesFrom
    ANNOTATIONS: Spec.SizesFrom
    IMAGES: Spec.SizesFrom
    class Weight(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        WEIGHT_UNSPECIFIED: _ClassVar[Spec.Weight]
        CLASS: _ClassVar[Spec.Weight]
        SCALE: _ClassVar[Spec.Weight]
    WEIGHT_UNSPECIFIED: Spec.Weight
    CLASS: Spec.Weight
    SCALE: Spec.Weight
    class Task(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        TASK_UNSPECIFIED: _ClassVar[Spec.Task]
        FIT: _ClassVar[Spec.Task]
        INSPECT: _ClassVar[Spec.Task]
        CHECK: _ClassVar[Spec.Task]
        SWEEP: _ClassVar[Spec.Task]
        COMPARE: _ClassVar[Spec.Task]
    TASK_UNSPECIFIED: Spec.Task
    FIT: Spec.Task
    INSPECT: Spec.Task
    CHECK: Spec.Task
    SWEEP: Spec.Task
    COMPARE: Spec.Task
    class Method(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        METHOD_UNSPECIFIED: _ClassVar[Spec.Method]
        CLIMB: _ClassVar[Spec.Method]
        KMEANS_EUCLIDEAN: _ClassVar[Spec.Method]
        KMEANS_AREA: _ClassVar[Spec.Method]
        KMEANS_MEDIAN: _ClassVar[Spec.Method]
        KMEANS_PLUS_PLUS: _ClassVar[Spec.Method]
        EVOLVE: _ClassVar[Spec.Method]
    METHOD_UNSPECIFIED: Spec.Method
    CLIMB: Spec.Method
    KMEANS_EUCLIDEAN: Spec.Method
    KMEANS_AREA: Spec.Method
    KMEANS_MEDIAN: Spec.Method
    KMEANS_PLUS_PLUS: Spec.Method
    EVOLVE: Spec.Method
    class Over(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        OVER_UNSPECIFIED: _ClassVar[Spec.Over]
        ANCHORS: _ClassVar[Spec.Over]
        SIZE: _ClassVar[Spec.Over]
        METHOD: _ClassVar[Spec.Over]
    OVER_UNSPECIFIED: Spec.Over
    ANCHORS: Spec.Over
    SIZE: Spec.Over
    METHOD: Spec.Over
    class ColumnsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class HyperparametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    TASK_FIELD_NUMBER: _ClassVar[int]
    OVER_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    IMAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    IMAGE_SIZES_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    BOX_LAYOUT_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_CLASSES_FIELD_NUMBER: _ClassVar[int]
    MIN_SIZE_FIELD_NUMBER: _ClassVar[int]
    MAX_SIZE_FIELD_NUMBER: _ClassVar[int]
    TRIM_FIELD_NUMBER: _ClassVar[int]
    SKIP_DIFFICULT_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    MAX_UNREADABLE_FIELD_NUMBER: _ClassVar[int]
    SIZES_FROM_FIELD_NUMBER: _ClassVar[int]
    MAX_FAULTS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    RESIZE_FIELD_NUMBER: _ClassVar[int]
    TILE_FIELD_NUMBER: _ClassVar[int]
    ANCHORS_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    STRIDES_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
    ANCHOR_T_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    RESTARTS_FIELD_NUMBER: _ClassVar[int]
    SCALE_JITTER_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    CEILING_FIELD_NUMBER: _ClassVar[int]
    DETECTOR_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    BY_LEVEL_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FLOOR_FIELD_NUMBER: _ClassVar[int]
    MATCH_IOU_FIELD_NUMBER: _ClassVar[int]
    RATIOS_FIELD_NUMBER: _ClassVar[int]
    REFIT_FIELD_NUMBER: _ClassVar[int]
    AUGMENT_FIELD_NUMBER: _ClassVar[int]
    HYPERPARAMETERS_FIELD_NUMBER: _ClassVar[int]
    UNMASKED_FIELD_NUMBER: _ClassVar[int]
    NO_CURRENT_FIELD_NUMBER: _ClassVar[int]
    MIN_BPR_FIELD_NUMBER: _ClassVar[int]
    MIN_CLASS_BPR_FIELD_NUMBER: _ClassVar[int]
    MIN_IOU_FIELD_NUMBER: _ClassVar[int]
    MIN_FITNESS_FIELD_NUMBER: _ClassVar[int]
    task: Spec.Task
    over: Spec.Over
    values: _containers.RepeatedScalarFieldContainer[str]
    other: str
    source: str
    format: str
    split: str
    image_size: Size
    images: str
    image_sizes: str
    problems: int
    columns: _containers.ScalarMap[str, str]
    box_layout: Spec.BoxLayout
    classes: _containers.RepeatedScalarFieldContainer[str]
    exclude_classes: _containers.RepeatedScalarFieldContainer[str]
    min_size: float
    max_size: float
    trim: float
    skip_difficult: bool
    weight: Spec.Weight
    max_unreadable: float
    sizes_from: Spec.SizesFrom
    max_faults: float
    size: Size
    resize: Spec.Resize
    tile: Size
    anchors: int
    levels: int
    strides: _containers.RepeatedScalarFieldContainer[int]
    objective: Spec.Objective
    anchor_t: float
    seed: int
    restarts: int
    scale_jitter: float
    method: Spec.Method
    ceiling: bool
    detector: str
    current: _containers.RepeatedCompositeFieldContainer[Anchor]
    by_level: bool
    level_floor: float
    match_iou: float
    ratios: int
    refit: bool
    augment: bool
    hyperparameters: _containers.ScalarMap[str, float]
    unmasked: _containers.RepeatedCompositeFieldContainer[Anchor]
    no_current: bool
    min_bpr: float
    min_class_bpr: float
    min_iou: float
    min_fitness: float
    def __init__(self, task: _Optional[_Union[Spec.Task, str]] = ..., over: _Optional[_Union[Spec.Over, str]] = ..., values: _Optional[_Iterable[str]] = ..., other: _Optional[str] = ..., source: _Optional[str] = ..., format: _Optional[str] = ..., split: _Optional[str] = ..., image_size: _Optional[_Union[Size, _Mapping]] = ..., images: _Optional[str] = ..., image_sizes: _Optional[str] = ..., problems: _Optional[int] = ..., columns: _Optional[_Mapping[str, str]] = ..., box_layout: _Optional[_Union[Spec.BoxLayout, str]] = ..., classes: _Optional[_Iterable[str]] = ..., exclude_classes: _Optional[_Iterable[str]] = ..., min_size: _Optional[float] = ..., max_size: _Optional[float] = ..., trim: _Optional[float] = ..., skip_difficult: bool = ..., weight: _Optional[_Union[Spec.Weight, str]] = ..., max_unreadable: _Optional[float] = ..., sizes_from: _Optional[_Union[Spec.SizesFrom, str]] = ..., max_faults: _Optional[float] = ..., size: _Optional[_Union[Size, _Mapping]] = ..., resize: _Optional[_Union[Spec.Resize, str]] = ..., tile: _Optional[_Union[Size, _Mapping]] = ..., anchors: _Optional[int] = ..., levels: _Optional[int] = ..., strides: _Optional[_Iterable[int]] = ..., objective: _Optional[_Union[Spec.Objective, str]] = ..., anchor_t: _Optional[float] = ..., seed: _Optional[int] = ..., restarts: _Optional[int] = ..., scale_jitter: _Optional[float] = ..., method: _Optional[_Union[Spec.Method, str]] = ..., ceiling: bool = ..., detector: _Optional[str] = ..., current: _Optional[_Iterable[_Union[Anchor, _Mapping]]] = ..., by_level: bool = ..., level_floor: _Optional[float] = ..., match_iou: _Optional[float] = ..., ratios: _Optional[int] = ..., refit: bool = ..., augment: bool = ..., hyperparameters: _Optional[_Mapping[str, float]] = ..., unmasked: _Optional[_Iterable[_Union[Anchor, _Mapping]]] = ..., no_current: bool = ..., min_bpr: _Optional[float] = ..., min_class_bpr: _Optional[float] = ..., min_iou: _Optional[float] = ..., min_fitness: _Optional[float] = ...) -> None: ...

class Size(_message.Message):
    __slots__ = ("width", "height")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ...) -> None: ...

class Anchor(_message.Message):
    __slots__ = ("width", "height")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    width: float
    height: float
    def __init__(self, width: _Optional[float] = ..., height: _Optional[float] = ...) -> None: ...
