from anchorsmith.v1 import spec_pb2 as _spec_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AnchorSet(_message.Message):
    __slots__ = ("name", "levels", "metrics", "baseline", "dataset", "spec", "unit", "level_order", "algorithm_revision", "format_version", "breakdown", "verdict", "without_floors", "notes", "aspect_ratios", "scales", "charts", "dataset_version", "create_time", "labels", "reuse")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    LEVEL_ORDER_FIELD_NUMBER: _ClassVar[int]
    ALGORITHM_REVISION_FIELD_NUMBER: _ClassVar[int]
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    BREAKDOWN_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_FLOORS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    ASPECT_RATIOS_FIELD_NUMBER: _ClassVar[int]
    SCALES_FIELD_NUMBER: _ClassVar[int]
    CHARTS_FIELD_NUMBER: _ClassVar[int]
    DATASET_VERSION_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    REUSE_FIELD_NUMBER: _ClassVar[int]
    name: str
    levels: _containers.RepeatedCompositeFieldContainer[Level]
    metrics: Metrics
    baseline: Baseline
    dataset: Dataset
    spec: _spec_pb2.Spec
    unit: str
    level_order: str
    algorithm_revision: int
    format_version: int
    breakdown: Breakdown
    verdict: Verdict
    without_floors: Metrics
    notes: _containers.RepeatedScalarFieldContainer[str]
    aspect_ratios: _containers.RepeatedScalarFieldContainer[float]
    scales: _containers.RepeatedScalarFieldContainer[float]
    charts: Charts
    dataset_version: str
    create_time: _timestamp_pb2.Timestamp
    labels: _containers.ScalarMap[str, str]
    reuse: Reuse
    def __init__(self, name: _Optional[str] = ..., levels: _Optional[_Iterable[_Union[Level, _Mapping]]] = ..., metrics: _Optional[_Union[Metrics, _Mapping]] = ..., baseline: _Optional[_Union[Baseline, _Mapping]] = ..., dataset: _Optional[_Union[Dataset, _Mapping]] = ..., spec: _Optional[_Union[_spec_pb2.Spec, _Mapping]] = ..., unit: _Optional[str] = ..., level_order: _Optional[str] = ..., algorithm_revision: _Optional[int] = ..., format_version: _Optional[int] = ..., breakdown: _Optional[_Union[Breakdown, _Mapping]] = ..., verdict: _Optional[_Union[Verdict, _Mapping]] = ..., without_floors: _Optional[_Union[Metrics, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ..., aspect_ratios: _Optional[_Iterable[float]] = ..., scales: _Optional[_Iterable[float]] = ..., charts: _Optional[_Union[Charts, _Mapping]] = ..., dataset_version: _Optional[str] = ..., create_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., labels: _Optional[_Mapping[str, str]] = ..., reuse: _Optional[_Union[Reuse, _Mapping]] = ...) -> None: ...

class Reuse(_message.Message):
    __slots__ = ("objects", "reused")
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    REUSED_FIELD_NUMBER: _ClassVar[int]
    objects: int
    reused: int
    def __init__(self, objects: _Optional[int] = ..., reused: _Optional[int] = ...) -> None: ...

class Level(_message.Message):
    __slots__ = ("stride", "anchors", "share", "sizes")
    STRIDE_FIELD_NUMBER: _ClassVar[int]
    ANCHORS_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    SIZES_FIELD_NUMBER: _ClassVar[int]
    stride: int
    anchors: _containers.RepeatedCompositeFieldContainer[_spec_pb2.Anchor]
    share: float
    sizes: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, stride: _Optional[int] = ..., anchors: _Optional[_Iterable[_Union[_spec_pb2.Anchor, _Mapping]]] = ..., share: _Optional[float] = ..., sizes: _Optional[_Iterable[float]] = ...) -> None: ...

class Metrics(_message.Message):
    __slots__ = ("mean_iou", "fitness", "bpr", "matched", "ceiling", "dropped", "served", "training_iou", "unassigned")
    MEAN_IOU_FIELD_NUMBER: _ClassVar[int]
    FITNESS_FIELD_NUMBER: _ClassVar[int]
    BPR_FIELD_NUMBER: _ClassVar[int]
    MATCHED_FIELD_NUMBER: _ClassVar[int]
    CEILING_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    SERVED_FIELD_NUMBER: _ClassVar[int]
    TRAINING_IOU_FIELD_NUMBER: _ClassVar[int]
    UNASSIGNED_FIELD_NUMBER: _ClassVar[int]
    mean_iou: float
    fitness: float
    bpr: float
    matched: float
    ceiling: float
    dropped: float
    served: float
    training_iou: float
    unassigned: float
    def __init__(self, mean_iou: _Optional[float] = ..., fitness: _Optional[float] = ..., bpr: _Optional[float] = ..., matched: _Optional[float] = ..., ceiling: _Optional[float] = ..., dropped: _Optional[float] = ..., served: _Optional[float] = ..., training_iou: _Optional[float] = ..., unassigned: _Optional[float] = ...) -> None: ...

class Charts(_message.Message):
    __slots__ = ("low_px", "high_px", "density", "current_iou", "fitted_iou", "worst", "training")
    class Box(_message.Message):
        __slots__ = ("size", "iou", "class_name", "image")
        SIZE_FIELD_NUMBER: _ClassVar[int]
        IOU_FIELD_NUMBER: _ClassVar[int]
        CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
        IMAGE_FIELD_NUMBER: _ClassVar[int]
        size: _spec_pb2.Anchor
        iou: float
        class_name: str
        image: str
        def __init__(self, size: _Optional[_Union[_spec_pb2.Anchor, _Mapping]] = ..., iou: _Optional[float] = ..., class_name: _Optional[str] = ..., image: _Optional[str] = ...) -> None: ...
    LOW_PX_FIELD_NUMBER: _ClassVar[int]
    HIGH_PX_FIELD_NUMBER: _ClassVar[int]
    DENSITY_FIELD_NUMBER: _ClassVar[int]
    CURRENT_IOU_FIELD_NUMBER: _ClassVar[int]
    FITTED_IOU_FIELD_NUMBER: _ClassVar[int]
    WORST_FIELD_NUMBER: _ClassVar[int]
    TRAINING_FIELD_NUMBER: _ClassVar[int]
    low_px: float
    high_px: float
    density: bytes
    current_iou: _containers.RepeatedScalarFieldContainer[int]
    fitted_iou: _containers.RepeatedScalarFieldContainer[int]
    worst: _containers.RepeatedCompositeFieldContainer[Charts.Box]
    training: TrainingChart
    def __init__(self, low_px: _Optional[float] = ..., high_px: _Optional[float] = ..., density: _Optional[bytes] = ..., current_iou: _Optional[_Iterable[int]] = ..., fitted_iou: _Optional[_Iterable[int]] = ..., worst: _Optional[_Iterable[_Union[Charts.Box, _Mapping]]] = ..., training: _Optional[_Union[TrainingChart, _Mapping]] = ...) -> None: ...

class TrainingChart(_message.Message):
    __slots__ = ("low_px", "high_px", "density", "current", "fitted")
    class Part(_message.Message):
        __slots__ = ("share", "cells")
        SHARE_FIELD_NUMBER: _ClassVar[int]
        CELLS_FIELD_NUMBER: _ClassVar[int]
        share: float
        cells: bytes
        def __init__(self, share: _Optional[float] = ..., cells: _Optional[bytes] = ...) -> None: ...
    class Assignment(_message.Message):
        __slots__ = ("levels", "strides", "missed")
        LEVELS_FIELD_NUMBER: _ClassVar[int]
        STRIDES_FIELD_NUMBER: _ClassVar[int]
        MISSED_FIELD_NUMBER: _ClassVar[int]
        levels: _containers.RepeatedCompositeFieldContainer[TrainingChart.Part]
        strides: _containers.RepeatedScalarFieldContainer[int]
        missed: TrainingChart.Part
        def __init__(self, levels: _Optional[_Iterable[_Union[TrainingChart.Part, _Mapping]]] = ..., strides: _Optional[_Iterable[int]] = ..., missed: _Optional[_Union[TrainingChart.Part, _Mapping]] = ...) -> None: ...
    LOW_PX_FIELD_NUMBER: _ClassVar[int]
    HIGH_PX_FIELD_NUMBER: _ClassVar[int]
    DENSITY_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    FITTED_FIELD_NUMBER: _ClassVar[int]
    low_px: float
    high_px: float
    density: bytes
    current: TrainingChart.Assignment
    fitted: TrainingChart.Assignment
    def __init__(self, low_px: _Optional[float] = ..., high_px: _Optional[float] = ..., density: _Optional[bytes] = ..., current: _Optional[_Union[TrainingChart.Assignment, _Mapping]] = ..., fitted: _Optional[_Union[TrainingChart.Assignment, _Mapping]] = ...) -> None: ...

class Sweep(_message.Message):
    __slots__ = ("points", "dataset", "spec")
    class Point(_message.Message):
        __slots__ = ("value", "levels", "metrics", "current", "knee", "trained")
        VALUE_FIELD_NUMBER: _ClassVar[int]
        LEVELS_FIELD_NUMBER: _ClassVar[int]
        METRICS_FIELD_NUMBER: _ClassVar[int]
        CURRENT_FIELD_NUMBER: _ClassVar[int]
        KNEE_FIELD_NUMBER: _ClassVar[int]
        TRAINED_FIELD_NUMBER: _ClassVar[int]
        value: str
        levels: _containers.RepeatedCompositeFieldContainer[Level]
        metrics: Metrics
        current: Metrics
        knee: bool
        trained: float
        def __init__(self, value: _Optional[str] = ..., levels: _Optional[_Iterable[_Union[Level, _Mapping]]] = ..., metrics: _Optional[_Union[Metrics, _Mapping]] = ..., current: _Optional[_Union[Metrics, _Mapping]] = ..., knee: bool = ..., trained: _Optional[float] = ...) -> None: ...
    POINTS_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[Sweep.Point]
    dataset: Dataset
    spec: _spec_pb2.Spec
    def __init__(self, points: _Optional[_Iterable[_Union[Sweep.Point, _Mapping]]] = ..., dataset: _Optional[_Union[Dataset, _Mapping]] = ..., spec: _Optional[_Union[_spec_pb2.Spec, _Mapping]] = ...) -> None: ...

class Comparison(_message.Message):
    __slots__ = ("decision", "reasons", "gain", "noise", "a", "b", "on_a", "kept", "refitted", "breakdown", "spec")
    class Decision(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        DECISION_UNSPECIFIED: _ClassVar[Comparison.Decision]
        KEEP: _ClassVar[Comparison.Decision]
        REFIT: _ClassVar[Comparison.Decision]
    DECISION_UNSPECIFIED: Comparison.Decision
    KEEP: Comparison.Decision
    REFIT: Comparison.Decision
    DECISION_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    A_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    ON_A_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    REFITTED_FIELD_NUMBER: _ClassVar[int]
    BREAKDOWN_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    decision: Comparison.Decision
    reasons: _containers.RepeatedScalarFieldContainer[str]
    gain: float
    noise: float
    a: Inspection
    b: Inspection
    on_a: Metrics
    kept: Baseline
    refitted: Baseline
    breakdown: Breakdown
    spec: _spec_pb2.Spec
    def __init__(self, decision: _Optional[_Union[Comparison.Decision, str]] = ..., reasons: _Optional[_Iterable[str]] = ..., gain: _Optional[float] = ..., noise: _Optional[float] = ..., a: _Optional[_Union[Inspection, _Mapping]] = ..., b: _Optional[_Union[Inspection, _Mapping]] = ..., on_a: _Optional[_Union[Metrics, _Mapping]] = ..., kept: _Optional[_Union[Baseline, _Mapping]] = ..., refitted: _Optional[_Union[Baseline, _Mapping]] = ..., breakdown: _Optional[_Union[Breakdown, _Mapping]] = ..., spec: _Optional[_Union[_spec_pb2.Spec, _Mapping]] = ...) -> None: ...

class Breakdown(_message.Message):
    __slots__ = ("classes", "sizes")
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    SIZES_FIELD_NUMBER: _ClassVar[int]
    classes: _containers.RepeatedCompositeFieldContainer[Group]
    sizes: _containers.RepeatedCompositeFieldContainer[Group]
    def __init__(self, classes: _Optional[_Iterable[_Union[Group, _Mapping]]] = ..., sizes: _Optional[_Iterable[_Union[Group, _Mapping]]] = ...) -> None: ...

class Group(_message.Message):
    __slots__ = ("name", "boxes", "current", "fitted")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BOXES_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    FITTED_FIELD_NUMBER: _ClassVar[int]
    name: str
    boxes: int
    current: Metrics
    fitted: Metrics
    def __init__(self, name: _Optional[str] = ..., boxes: _Optional[int] = ..., current: _Optional[_Union[Metrics, _Mapping]] = ..., fitted: _Optional[_Union[Metrics, _Mapping]] = ...) -> None: ...

class Verdict(_message.Message):
    __slots__ = ("decision", "reasons")
    class Decision(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        DECISION_UNSPECIFIED: _ClassVar[Verdict.Decision]
        KEEP: _ClassVar[Verdict.Decision]
        REPLACE: _ClassVar[Verdict.Decision]
    DECISION_UNSPECIFIED: Verdict.Decision
    KEEP: Verdict.Decision
    REPLACE: Verdict.Decision
    DECISION_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    decision: Verdict.Decision
    reasons: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, decision: _Optional[_Union[Verdict.Decision, str]] = ..., reasons: _Optional[_Iterable[str]] = ...) -> None: ...

class Check(_message.Message):
    __slots__ = ("passed", "failures", "checked", "breakdown", "dataset", "spec", "notes")
    PASSED_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    CHECKED_FIELD_NUMBER: _ClassVar[int]
    BREAKDOWN_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    passed: bool
    failures: _containers.RepeatedScalarFieldContainer[str]
    checked: Baseline
    breakdown: Breakdown
    dataset: Dataset
    spec: _spec_pb2.Spec
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, passed: bool = ..., failures: _Optional[_Iterable[str]] = ..., checked: _Optional[_Union[Baseline, _Mapping]] = ..., breakdown: _Optional[_Union[Breakdown, _Mapping]] = ..., dataset: _Optional[_Union[Dataset, _Mapping]] = ..., spec: _Optional[_Union[_spec_pb2.Spec, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class Export(_message.Message):
    __slots__ = ("text", "notes")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    text: str
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, text: _Optional[str] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class Baseline(_message.Message):
    __slots__ = ("title", "anchors", "metrics")
    TITLE_FIELD_NUMBER: _ClassVar[int]
    ANCHORS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    title: str
    anchors: _containers.RepeatedCompositeFieldContainer[_spec_pb2.Anchor]
    metrics: Metrics
    def __init__(self, title: _Optional[str] = ..., anchors: _Optional[_Iterable[_Union[_spec_pb2.Anchor, _Mapping]]] = ..., metrics: _Optional[_Union[Metrics, _Mapping]] = ...) -> None: ...

class Dataset(_message.Message):
    __slots__ = ("format", "splits", "files", "unreadable_files", "images", "boxes", "skipped", "clipped", "digest", "problems", "notes")
    class SkippedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    SPLITS_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    UNREADABLE_FILES_FIELD_NUMBER: _ClassVar[int]
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    BOXES_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    CLIPPED_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    format: str
    splits: _containers.RepeatedScalarFieldContainer[str]
    files: int
    unreadable_files: int
    images: int
    boxes: int
    skipped: _containers.ScalarMap[str, int]
    clipped: int
    digest: str
    problems: _containers.RepeatedCompositeFieldContainer[Problem]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, format: _Optional[str] = ..., splits: _Optional[_Iterable[str]] = ..., files: _Optional[int] = ..., unreadable_files: _Optional[int] = ..., images: _Optional[int] = ..., boxes: _Optional[int] = ..., skipped: _Optional[_Mapping[str, int]] = ..., clipped: _Optional[int] = ..., digest: _Optional[str] = ..., problems: _Optional[_Iterable[_Union[Problem, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class Problem(_message.Message):
    __slots__ = ("reason", "file", "line", "detail")
    REASON_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    reason: str
    file: str
    line: int
    detail: str
    def __init__(self, reason: _Optional[str] = ..., file: _Optional[str] = ..., line: _Optional[int] = ..., detail: _Optional[str] = ...) -> None: ...

class Inspection(_message.Message):
    __slots__ = ("dataset", "splits", "classes", "spread", "fault", "spec")
    class Class(_message.Message):
        __slots__ = ("name", "boxes", "median")
        NAME_FIELD_NUMBER: _ClassVar[int]
        BOXES_FIELD_NUMBER: _ClassVar[int]
        MEDIAN_FIELD_NUMBER: _ClassVar[int]
        name: str
        boxes: int
        median: _spec_pb2.Anchor
        def __init__(self, name: _Optional[str] = ..., boxes: _Optional[int] = ..., median: _Optional[_Union[_spec_pb2.Anchor, _Mapping]] = ...) -> None: ...
    class Percentile(_message.Message):
        __slots__ = ("percent", "width", "height")
        PERCENT_FIELD_NUMBER: _ClassVar[int]
        WIDTH_FIELD_NUMBER: _ClassVar[int]
        HEIGHT_FIELD_NUMBER: _ClassVar[int]
        percent: float
        width: float
        height: float
        def __init__(self, percent: _Optional[float] = ..., width: _Optional[float] = ..., height: _Optional[float] = ...) -> None: ...
    DATASET_FIELD_NUMBER: _ClassVar[int]
    SPLITS_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    SPREAD_FIELD_NUMBER: _ClassVar[int]
    FAULT_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    dataset: Dataset
    splits: _containers.RepeatedCompositeFieldContainer[Dataset]
    classes: _containers.RepeatedCompositeFieldContainer[Inspection.Class]
    spread: _containers.RepeatedCompositeFieldContainer[Inspection.Percentile]
    fault: Error
    spec: _spec_pb2.Spec
    def __init__(self, dataset: _Optional[_Union[Dataset, _Mapping]] = ..., splits: _Optional[_Iterable[_Union[Dataset, _Mapping]]] = ..., classes: _Optional[_Iterable[_Union[Inspection.Class, _Mapping]]] = ..., spread: _Optional[_Iterable[_Union[Inspection.Percentile, _Mapping]]] = ..., fault: _Optional[_Union[Error, _Mapping]] = ..., spec: _Optional[_Union[_spec_pb2.Spec, _Mapping]] = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ("code", "reason", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    reason: str
    message: str
    def __init__(self, code: _Optional[int] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...
