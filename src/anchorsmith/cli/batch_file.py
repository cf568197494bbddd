"""Reads the list of datasets for `batch`."""

import csv
import json
from pathlib import Path
from typing import Any

from anchorsmith.errors import invalid
from anchorsmith.files import read_whole, to_text

Entry = dict[str, Any]


def read_entries(file: Path) -> list[Entry]:
    """From YAML or JSON, JSON Lines, CSV with a `source` column, or one source a line."""
    import yaml

    class TextLoader(yaml.SafeLoader):
        """Scalars but null stay text, or the version 1.10 would become 1.1."""

    for kind in ("bool", "int", "float", "timestamp"):
        TextLoader.add_constructor(f"tag:yaml.org,2002:{kind}", lambda _, node: node.value)

    text = to_text(read_whole(file, 1 << 28))
    # Blank lines and comments are left out.
    lines = [line.strip() for line in text.splitlines() if line.strip()[:1] not in "#"]
    suffix = file.suffix.lower()
    defaults = Entry()
    listed: Any = lines
    try:
        if suffix in (".jsonl", ".ndjson"):
            listed = [json.loads(line, parse_float=str, parse_int=str) for line in lines]
        elif suffix == ".json":
            listed = json.loads(text, parse_float=str, parse_int=str)
        elif suffix in (".yaml", ".yml"):
            listed = yaml.load(text, TextLoader)
        elif suffix == ".csv" and lines:
            delimiter = max(",;\t", key=lines[0].count)
            rows = csv.DictReader(lines, delimiter=delimiter, restkey="extra cells")
            listed = [{k.strip().lower(): v for k, v in row.items() if v} for row in rows]
    except (ValueError, yaml.YAMLError, RecursionError, csv.Error) as error:
        raise invalid(f"cannot read {file}: {' '.join(str(error).split())}") from None
    if isinstance(listed, dict):
        defaults = listed.get("defaults") or {}
        listed = listed.get("datasets")
    if not (listed and isinstance(listed, list) and isinstance(defaults, dict)):
        raise invalid(f"{file} must hold a list of datasets, alone or under `datasets`")
    return [
        defaults | (each if isinstance(each, dict) else {"source": each})
        for each in listed
        if each != {}
    ]
