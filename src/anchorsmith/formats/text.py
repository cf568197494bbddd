"""Bytes to UTF-8, JSON and XML, safely."""

import json
import re
from typing import TypeVar

import msgspec
from lxml import etree

from anchorsmith.formats.base import Unreadable

T = TypeVar("T")
Element = etree._Element

XML_PARSER = etree.XMLParser(
    resolve_entities=False,
    no_network=True,
    remove_blank_text=True,
    remove_comments=True,
    collect_ids=False,
)
NON_FINITE = re.compile(rb"(?<=[\[,:\s])(?:NaN|-?Infinity)(?=\s*[,\]}])")


def utf8(data: bytes) -> bytes:
    encoding = json.detect_encoding(data)
    return data if encoding == "utf-8" else data.decode(encoding, "replace").encode()


def parse_json(data: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(utf8(data), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        # Python's json module writes NaN, which is not JSON. It should cost one box, not the file.
        repaired, repairs = NON_FINITE.subn(b"null", utf8(data))
        if not repairs:
            raise Unreadable(str(error)) from None
    return parse_json(repaired, shape)


def parse_xml(data: bytes, root_tag: str) -> Element:
    try:
        root = etree.fromstring(data.lstrip(), XML_PARSER)
    except etree.XMLSyntaxError as error:
        raise Unreadable(error.msg) from None
    if b"!" in data and (dtd := root.getroottree().docinfo.internalDTD) and dtd.entities():
        raise Unreadable("it declares XML entities, which are never expanded")
    if root.tag != root_tag:
        raise Unreadable(f"it starts with <{root.tag!s}>, not <{root_tag}>")
    return root
