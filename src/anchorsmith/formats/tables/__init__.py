"""Formats with a box a row, and what they share."""
