"""Bytes to lines, JSON and XML, safely."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from lxml import etree

from anchorsmith.files import to_text, to_utf8
from anchorsmith.formats.base import Unreadable
from anchorsmith.storage import paths
from anchorsmith.storage.image_header import IMAGE_SUFFIXES

T = TypeVar("T")
Element = etree._Element

XML_PARSER = etree.XMLParser(
    resolve_entities=False,
    no_network=True,
    remove_blank_text=True,
    remove_comments=True,
    collect_ids=False,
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
            raise Unreadable(str(error)) from None
    return parse_json(repaired, shape)


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped."""
    for number, line in enumerate(to_utf8(data).splitlines(), 1):
        if text := line.decode(errors="replace").rstrip("\x1a").strip():
            yield number, text


def json_lines(data: bytes) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """None for a line that is not a JSON object."""
    for number, line in numbered_lines(data):
        try:
            yield number, parse_json(line.encode(), dict[str, Any])
        except Unreadable:
            yield number, None


def objects_in(value: object) -> Iterator[dict[str, Any]]:
    """The JSON objects in a list; none if `value` is no list."""
    return (item for item in (value if isinstance(value, list) else ()) if isinstance(item, dict))


def values_of(value: object, *keys: str) -> list[Any]:
    """A JSON object's values; None for each that it lacks, or if `value` is no object."""
    return [value.get(key) if isinstance(value, dict) else None for key in keys]


def root_tag(head: bytes) -> bytes:
    found = re.search(rb"<([A-Za-z_][\w.:-]*)", re.sub(rb"(?s)<!--.*?(-->|$)", b"", head[:8192]))
    return found[1] if found else b""


def parse_xml(data: bytes, tag: str) -> Element:
    try:
        root = etree.fromstring(data.lstrip(), XML_PARSER)
    except etree.XMLSyntaxError as error:
        raise Unreadable(error.msg) from None
    if b"!" in data and (dtd := root.getroottree().docinfo.internalDTD) and dtd.entities():
        raise Unreadable("it declares XML entities, which are never expanded")
    if root.tag != tag:
        raise Unreadable(f"it starts with <{root.tag!s}>, not <{tag}>")
    return root


def is_image_list(head: bytes) -> bool:
    lines = [line for _, line in numbered_lines(head)]
    whole = lines[:-1] or lines
    return bool(whole) and all(paths.suffix(line) in IMAGE_SUFFIXES for line in whole)


def listed_paths(data: bytes) -> list[str]:
    """The lines of a list of files, with forward slashes. Names that are not UTF-8 survive."""
    text = to_text(to_utf8(data), "surrogateescape").replace("\\", "/")
    return list(filter(None, map(str.strip, text.splitlines())))
