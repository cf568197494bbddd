"""Parts of a result in words, for the terminal, reports and errors alike."""

from anchorsmith import v1


def contents(dataset: v1.Dataset) -> str:
    if dataset.format == "array":
        return f"{dataset.boxes:,} boxes"
    kind = ", ".join([dataset.format, *dataset.splits])
    return f"{dataset.boxes:,} boxes on {dataset.images:,} images ({kind})"


def resizing(spec: v1.Spec) -> str:
    if not spec.source:
        return "as given"
    if spec.resize == v1.Spec.NONE:
        return "in image pixels"
    if spec.resize == v1.Spec.SHORT_SIDE:
        short, long = sorted((spec.size.width, spec.size.height))
        return f"short side {short}, long side at most {long}"
    verb = "stretched" if spec.resize == v1.Spec.STRETCH else "letterboxed"
    return f"{verb} to {spec.size.width}x{spec.size.height}"


def where(problem: v1.Problem) -> str:
    place = f"{problem.file}:{problem.line}" if problem.line else problem.file
    return f"{place}: {problem.detail}" if problem.detail else place


def some_of(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
