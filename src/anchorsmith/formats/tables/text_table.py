"""Rows of text with an `image` column. `text_rows.py` reads them."""

from dataclasses import replace
from functools import partial

from anchorsmith.formats.tables import text_rows

FORMAT = replace(
    text_rows.FORMAT,
    per_image=False,
    select=list,
    has_columns=partial(text_rows.has_columns, with_image=True),
    may_declare_splits=lambda _, hints: "split" in hints.columns,
)
