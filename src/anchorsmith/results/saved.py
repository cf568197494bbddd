"""Results as JSON, and back."""

import json
from typing import Any

from google import protobuf
from google.protobuf import json_format
from google.protobuf.message import Message

from anchorsmith import v1
from anchorsmith.errors import invalid
from anchorsmith.files import read_whole, to_text
from anchorsmith.results.phrases import anchors_of
from anchorsmith.spec.options import Location

FORMAT_VERSION = 1
REPORT_SUFFIXES = (".html", ".htm", ".png", ".svg")
LARGEST_BYTES = 1 << 30
WITH_ZEROS: Any = {
    "including_default_value_fields"
    if protobuf.__version__.startswith("4.")
    else "always_print_fields_with_no_presence": True
}
"""protobuf 5 renamed this option."""


def to_json(message: Message) -> str:
    """Proto JSON with the proto's own field names, zeros included."""
    return json_format.MessageToJson(
        message, preserving_proto_field_name=True, sort_keys=True, **WITH_ZEROS
    )


def load_result(path: Location) -> v1.AnchorSet:
    """From the JSON of a result, or of a job that holds one."""
    try:
        # grpcurl prints each snapshot of a watch, one after the other.
        text = to_text(read_whole(path, LARGEST_BYTES), "strict").replace("\r", "")
        *earlier, last = text.split("\n}\n{\n")
        if earlier:
            last = "{" + last
        document: Any = json.loads(last)
        document = document.get("result", document)
        version = document.get("format_version", document.get("formatVersion", 0))
        result = json_format.ParseDict(document, v1.AnchorSet(), ignore_unknown_fields=True)
    except (json.JSONDecodeError, UnicodeError, AttributeError, json_format.ParseError) as error:
        raise invalid(f"{path} is not what `anchorsmith fit --json` prints: {error}") from None
    if int(version) > FORMAT_VERSION:
        raise invalid(f"{path} was saved by a newer anchorsmith; upgrade to open it")
    counts = {len(level.anchors) for level in result.levels}
    sides = [side for anchor in anchors_of(result) for side in (anchor.width, anchor.height)]
    # Only SSD, which takes ratios, has levels with unequal numbers.
    is_even = len(counts) == 1 or (result.aspect_ratios and 0 not in counts)
    if not is_even or not sides or not all(0 < side < 1e12 for side in sides):
        raise invalid(f"{path} holds no levels with equal numbers of anchors of positive size")
    return result
