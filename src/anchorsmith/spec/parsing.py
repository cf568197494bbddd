"""Options that are written as text, on a command line or in a batch file."""

import csv
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from anchorsmith.errors import invalid
from anchorsmith.spec.options import OPTIONS

TRUTHS = {
    **dict.fromkeys(("true", "yes", "on", "y", "t", "1"), True),
    **dict.fromkeys(("false", "no", "off", "n", "f", "0"), False),
}


def parse(name: str, written: Any) -> Any:
    """The value that Python would give the option. What is not text is left as it is."""
    type_ = OPTIONS[name].type
    parser, expected = PARSERS.get(type_, (str, ""))
    try:
        # A batch file in YAML or JSON has lists and mappings of its own, with text in them.
        if isinstance(written, list) and type_ == Sequence[int]:
            return list(map(_whole, map(str, written)))
        if isinstance(written, dict) and type_ == Mapping[str, float]:
            return {key: float(str(value)) for key, value in written.items()}
        return parser(written) if isinstance(written, str) else written
    except (ValueError, KeyError, csv.Error):
        raise invalid(f"{name} cannot be {written!r}; give {expected}") from None


def _truth(text: str) -> bool:
    return TRUTHS[text.strip().lower()]


def _whole(text: str) -> int:
    """A spreadsheet may write 16 as 16.0."""
    number = float(text)
    if not number.is_integer():
        raise ValueError(text)
    return int(number)


def _wholes(text: str) -> list[int]:
    return list(map(_whole, text.replace(",", " ").split()))


def _words(text: str) -> list[str]:
    """A word that holds a comma goes in double quotes."""
    return [word.strip() for word in next(csv.reader([text], skipinitialspace=True))]


def _pairs(text: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in _words(text))


def _numbers(text: str) -> dict[str, float]:
    return {name: float(value) for name, value in _pairs(text).items()}


PARSERS: dict[Any, tuple[Callable[[str], Any], str]] = {
    int: (_whole, "a whole number"),
    float: (float, "a number"),
    bool: (_truth, "true or false"),
    Sequence[int]: (_wholes, "whole numbers with commas between"),
    Sequence[str]: (_words, "names with commas between"),
    Sequence[int | str]: (_words, "values with commas between"),
    Mapping[str, str]: (_pairs, "NAME=VALUE, with commas between"),
    Mapping[str, float]: (_numbers, "NAME=NUMBER, with commas between"),
}
"""For each type of option: its parser, and what to tell a user whose text it refuses."""
