"""YOLO: its label files, and the files that describe a dataset of them."""

from anchorsmith.formats.base import Format
from anchorsmith.formats.text import without_notes
from anchorsmith.formats.yolo import descriptor, meaning, reader

FORMAT = Format(
    ("txt",),
    per_image=True,
    recognise=reader.recognise,
    read=reader.read,
    select=without_notes,
    settle=meaning.settle,
    always_normalized=True,
    follows_images=True,
    applies_box_layout=True,
    lay_out_folder=descriptor.lay_out_folder,
    lay_out_file=descriptor.lay_out_file,
    hints_near=descriptor.hints_near,
)
