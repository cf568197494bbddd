"""The values that a sweep goes through."""

import re

from anchorsmith import v1
from anchorsmith.detectors.profiles import profile_of
from anchorsmith.errors import invalid
from anchorsmith.spec.keywords import choices

MOST_VALUES = 64
SIZES = ("320", "416", "512", "640", "768", "1024", "1280")


def sweep_values(spec: v1.Spec) -> list[str]:
    """Returns the values, with defaults filled in and ranges of anchors written out."""
    if spec.over == v1.Spec.METHOD:
        values = list(spec.values or choices("method"))
    elif spec.over == v1.Spec.SIZE:
        if spec.resize == v1.Spec.NONE:
            raise invalid("with --resize none there is no input size to sweep over")
        values = list(spec.values or SIZES)
    else:
        step = spec.levels * (spec.ratios or 1)
        allowed = [str(count) for count, _ in profile_of(spec).counts]
        ranges = spec.values or allowed or [f"1-{max(18, 6 * step)}"]
        values = [str(count) for text in ranges for count in _counts(text, step)]
    values = list(dict.fromkeys(values))
    if not 1 <= len(values) <= MOST_VALUES:
        raise invalid(f"a sweep takes from 1 to {MOST_VALUES} values, not {len(values)}")
    return values


def _counts(text: str, step: int) -> list[int]:
    """Returns the one number in `text`, or those of its range that the levels can share."""
    if not re.fullmatch(r"[0-9]{1,4}(-[0-9]{1,4})?", text):
        raise invalid(f"{text!r} is not a number of anchors or a range such as 3-12")
    first, *last = map(int, text.split("-"))
    if not last:
        return [first]
    return [count for count in range(first, last[0] + 1) if count % step == 0]
