"""Finds and scores anchors. Sizes here are (2, n) float32: a row of widths and one of heights."""
