"""Loads a result that was saved as JSON."""

import json
from typing import Any

from google.protobuf import json_format

from anchorsmith import v1
from anchorsmith.errors import invalid
from anchorsmith.files import read_whole
from anchorsmith.options import Location
from anchorsmith.result import FORMAT_VERSION

LARGEST_BYTES = 1 << 30


def load_result(path: Location) -> v1.AnchorSet:
    """From the JSON of a result, or of a job that holds one."""
    try:
        document: Any = json.loads(read_whole(path, LARGEST_BYTES))
        document = document.get("result", document)
        version = document.get("format_version", document.get("formatVersion", 0))
        result = json_format.ParseDict(document, v1.AnchorSet(), ignore_unknown_fields=True)
    except (json.JSONDecodeError, UnicodeError, AttributeError, json_format.ParseError) as error:
        raise invalid(f"{path} is not what `anchorsmith fit --json` prints: {error}") from None
    if int(version) > FORMAT_VERSION:
        raise invalid(f"{path} was saved by a newer anchorsmith; upgrade to open it")
    counts = {len(level.anchors) for level in result.levels}
    sides = [s for level in result.levels for a in level.anchors for s in (a.width, a.height)]
    if len(counts) != 1 or not sides or not all(0 < side < 1e12 for side in sides):
        raise invalid(f"{path} holds no levels with equal numbers of anchors of positive size")
    return result
