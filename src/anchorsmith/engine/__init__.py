"""Finds and scores anchors. It takes arrays and plain values, and knows no file and no message.

Sizes are in input pixels, and these words have one meaning throughout:

- *Sizes* are (2, n) float32: a row of widths and a row of heights.
- A *table* is (3, n) float32: a few thousand sizes that stand in for all the boxes, and a row of
  weights that add up to 1. Each column is a *cell*. A search explores on a *coarse* table, and
  polishes on a *fine* one.
- *Anchors* are (k, 2): a width and a height for each, finest level first.
- *Unknowns* are the numbers in a detector's config: widths and heights, or scales and ratios.

Start reading at `search`, which chooses one of four methods:

- `pairs` fits free widths and heights as closely as it can, by the algorithm in `climb`.
- `classic` has k-means and its relatives.
- `refit` fits all of a detector's widths and heights, and misses no more boxes than before.
- `advice` changes as little as it can of a detector's anchors, or fits its scales and ratios.

The last two work on the boxes that a trainer sees (`augment`) and ask which of those get a positive
(`matching`). `gains` has the rule for whether new anchors are worth a change.
"""
