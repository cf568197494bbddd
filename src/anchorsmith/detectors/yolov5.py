"""YOLOv5's model file."""

from anchorsmith import v1

STOCK = (
    *((10, 13), (16, 30), (33, 23)),
    *((30, 61), (62, 45), (59, 119)),
    *((116, 90), (156, 198), (373, 326)),
)


def write(result: v1.AnchorSet) -> str:
    rows = ["anchors:"]
    for level in result.levels:
        pairs = ", ".join(f"{anchor.width:g},{anchor.height:g}" for anchor in level.anchors)
        rows.append(f"  - [{pairs}]  # P{level.stride.bit_length() - 1}/{level.stride}")
    return "\n".join(rows)
