"""What each detector expects of its anchors.

`profiles.py` is the table of detectors. `export.py` writes a result as text to paste. `config.py`
reads a model's own file, and edits it in place.
"""
