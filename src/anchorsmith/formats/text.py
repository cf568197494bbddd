"""Turns bytes into lines, JSON or XML. What cannot be parsed raises `Unreadable`."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

import msgspec
from lxml import etree

from anchorsmith.files import encoding_of, to_text, to_utf8
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.skips import Skip
from anchorsmith.storage.image_header import is_image

T = TypeVar("T")
Element = etree._Element
Json = dict[str, Any]

XML_OPTIONS: Any = {
    "resolve_entities": False,
    "no_network": True,
    "remove_blank_text": True,
    "remove_comments": True,
    "collect_ids": False,
}
XML_PARSER = etree.XMLParser(**XML_OPTIONS)
NOT_UTF8 = (
    "its encoding is not UTF-8 or UTF-16, so names in it cannot be told apart; save it as UTF-8"
)
NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
NUMBER_IN_A_CELL = re.compile(rf"(?<![^\s,;|\"(\[]){NUMBER}(?![^\s,;|\")\]])")
"""A number that stands by itself, between any separators or brackets."""
NON_FINITE = re.compile(rb"(?<=[\[,:\s])(?:NaN|-?Infinity)(?=\s*[,\]}])")
NOTES = re.compile(
    r"/(?:_?classes|predefined_classes|labels|labelmap|readme[^/]*|licen[cs]e|notes?|requirements)"
    r"\.txt$",
    re.IGNORECASE,
)


def lines_of(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(data), "replace")


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """Yields the lines that are not blank, stripped."""
    for number, line in enumerate(lines_of(data), 1):
        # Some Windows programs end a file with Ctrl-Z.
        text = line.strip().rstrip("\x1a").strip()
        if text:
            yield number, text


def first_lines(head: bytes) -> list[str]:
    """Enough lines to recognise a file by."""
    return [line for _, line in islice(numbered_lines(head), 12)]


def is_image_list(head: bytes) -> bool:
    lines = first_lines(head)
    # The last line may be cut short.
    return bool(lines) and all(map(is_image, lines[:-1] or lines))


def listed_paths(data: bytes) -> list[str]:
    """The lines of a list of files, with forward slashes. Names that are not UTF-8 survive."""
    text = to_text(data, "surrogateescape").replace("\\", "/")
    return list(filter(None, map(str.strip, text.splitlines())))


def without_notes(files: list[str]) -> list[str]:
    """Drops such files as `classes.txt` and `README.txt` from a list of text files."""
    # Most label files end in a digit, which is quicker to see.
    return [path for path in files if path[-5].isdigit() or not NOTES.match(path, path.rfind("/"))]


def parse_json(data: bytes, shape: type[T]) -> T:
    data = to_utf8(data)
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        # Python's json module writes NaN, which is not JSON. It should cost one box, not the file.
        repaired, repairs = NON_FINITE.subn(b"null", data)
        if not repairs:
            raise Unreadable(NOT_UTF8 if "utf-8" in str(error).lower() else str(error)) from None
    return parse_json(repaired, shape)


def json_lines(data: bytes, found: Collector) -> Iterator[tuple[int, Json]]:
    """Yields each line's number and object.

    A line that is no JSON object is counted in `found`, as an image with one malformed box.
    """
    for number, line in numbered_lines(data):
        try:
            yield number, parse_json(line.encode(), Json)
        except Unreadable:
            found.skip(found.image(), Skip.MALFORMED, number)


def json_list(data: bytes) -> Iterator[Json]:
    """Yields the objects of a JSON list one at a time. Together they take ten times their text."""
    return parsed_objects(parse_json(data, list[msgspec.Raw]))


def parsed_objects(entries: Iterable[msgspec.Raw]) -> Iterator[Json]:
    for entry in entries:
        yield from objects_in([parse_json(bytes(entry), object)])


def objects_in(value: object) -> list[Json]:
    """The JSON objects in a list. There are none if `value` is no list."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def values_of(value: object, *keys: str) -> list[Any]:
    """A JSON object's values, with None for each that it lacks or if `value` is no object."""
    given = value if isinstance(value, dict) else {}
    return list(map(given.get, keys))


def root_tag(head: bytes) -> bytes:
    without_comments = re.sub(rb"(?s)<!--.*?(-->|$)", b"", head.lstrip()[:8192])
    found = re.search(rb"<([A-Za-z_][\w.:-]*)", without_comments)
    return found[1] if found else b""


def parse_xml(data: bytes, tag: str) -> Element:
    """Returns the root, which must have this tag."""
    try:
        root: Element = etree.fromstring(data.lstrip(), XML_PARSER)
    except etree.XMLSyntaxError as error:
        raise _xml_failure(error) from None
    _check_root(root, tag, may_have_dtd=b"!" in data)
    return root


def xml_children(data: bytes, tag: str, wanted: tuple[str, ...]) -> Iterator[Element]:
    """Yields the `wanted` children of the root. Each is forgotten once the next is asked for."""
    elements = etree.iterparse(io.BytesIO(data.lstrip()), tag=wanted, **XML_OPTIONS)
    try:
        for _, element in elements:
            parent = element.getparent()
            if parent is not None and parent.getparent() is None:
                yield element
                element.clear()
                del parent[: parent.index(element)]
    except etree.XMLSyntaxError as error:
        raise _xml_failure(error) from None
    _check_root(elements.root, tag, may_have_dtd=True)


def _xml_failure(error: etree.XMLSyntaxError) -> Exception:
    """libxml2 reports a lack of memory as a fault of the file, sometimes without a message."""
    if error.code == etree.ErrorTypes.ERR_NO_MEMORY or not error.msg:
        return MemoryError()
    return Unreadable(error.msg)


def _check_root(root: Any, tag: str, may_have_dtd: bool) -> None:
    dtd = may_have_dtd and root.getroottree().docinfo.internalDTD
    if dtd and dtd.entities():
        raise Unreadable("it declares XML entities, which are never expanded")
    if root.tag.lower() != tag:
        raise Unreadable(f"it starts with <{root.tag!s}>, not <{tag}>")
