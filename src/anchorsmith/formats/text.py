"""Bytes to lines, JSON and XML, safely."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec
from lxml import etree

from anchorsmith.files import encoding_of, to_text, to_utf8
from anchorsmith.formats.base import Unreadable
from anchorsmith.storage import paths
from anchorsmith.storage.image_header import IMAGE_SUFFIXES

T = TypeVar("T")
Element = etree._Element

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
NON_FINITE = re.compile(rb"(?<=[\[,:\s])(?:NaN|-?Infinity)(?=\s*[,\]}])")


def parse_json(data: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(to_utf8(data), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        # Python's json module writes NaN, which is not JSON. It should cost one box, not the file.
        repaired, repairs = NON_FINITE.subn(b"null", to_utf8(data))
        if not repairs:
            raise Unreadable(NOT_UTF8 if "utf-8" in str(error).lower() else str(error)) from None
    return parse_json(repaired, shape)


def lines_of(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(data), "replace")


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped."""
    for number, line in enumerate(lines_of(data), 1):
        if text := line.strip().rstrip("\x1a").strip():
            yield number, text


def json_lines(data: bytes) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """None for a line that is not a JSON object."""
    for number, line in numbered_lines(data):
        try:
            yield number, parse_json(line.encode(), dict[str, Any])
        except Unreadable:
            yield number, None


def json_list(data: bytes) -> Iterator[dict[str, Any]]:
    """The objects of a JSON list, one at a time: together they take ten times their text."""
    return objects_of(parse_json(data, list[msgspec.Raw]))


def objects_of(entries: Iterable[msgspec.Raw]) -> Iterator[dict[str, Any]]:
    parsed = (parse_json(bytes(entry), object) for entry in entries)
    return (each for each in parsed if isinstance(each, dict))


def objects_in(value: object) -> Iterator[dict[str, Any]]:
    """The JSON objects in a list; none if `value` is no list."""
    return (item for item in (value if isinstance(value, list) else ()) if isinstance(item, dict))


def values_of(value: object, *keys: str) -> list[Any]:
    """A JSON object's values; None for each that it lacks, or if `value` is no object."""
    return [value.get(key) if isinstance(value, dict) else None for key in keys]


def root_tag(head: bytes) -> bytes:
    found = re.search(
        rb"<([A-Za-z_][\w.:-]*)", re.sub(rb"(?s)<!--.*?(-->|$)", b"", head.lstrip()[:8192])
    )
    return found[1] if found else b""


def parse_xml(data: bytes, tag: str) -> Element:
    try:
        root: Element = etree.fromstring(data.lstrip(), XML_PARSER)
    except etree.XMLSyntaxError as error:
        raise _xml_failure(error) from None
    _check_root(root, tag, may_declare=b"!" in data)
    return root


def xml_children(data: bytes, tag: str, wanted: tuple[str, ...]) -> Iterator[Element]:
    """The `wanted` children of the root, each forgotten once the next is asked for."""
    elements = etree.iterparse(io.BytesIO(data.lstrip()), tag=wanted, **XML_OPTIONS)
    try:
        for _, element in elements:
            if (root := element.getparent()) is not None and root.getparent() is None:
                yield element
                element.clear()
                del root[: root.index(element)]
    except etree.XMLSyntaxError as error:
        raise _xml_failure(error) from None
    _check_root(elements.root, tag, may_declare=True)


def _xml_failure(error: etree.XMLSyntaxError) -> Exception:
    """libxml2 reports a lack of memory as if it were a fault of the file."""
    # Without memory it may not even manage a message.
    is_short = error.code == etree.ErrorTypes.ERR_NO_MEMORY or not error.msg
    return MemoryError() if is_short else Unreadable(error.msg)


def _check_root(root: Any, tag: str, may_declare: bool) -> None:
    if may_declare and (dtd := root.getroottree().docinfo.internalDTD) and dtd.entities():
        raise Unreadable("it declares XML entities, which are never expanded")
    if root.tag.lower() != tag:
        raise Unreadable(f"it starts with <{root.tag!s}>, not <{tag}>")


def is_image_list(head: bytes) -> bool:
    lines = [line for _, line in numbered_lines(head)]
    whole = lines[:-1] or lines
    return bool(whole) and all(paths.suffix(line) in IMAGE_SUFFIXES for line in whole)


def listed_paths(data: bytes) -> list[str]:
    """The lines of a list of files, with forward slashes. Names that are not UTF-8 survive."""
    text = to_text(to_utf8(data), "surrogateescape").replace("\\", "/")
    return list(filter(None, map(str.strip, text.splitlines())))
