"""The images of a table. Rows of one name, split and size share an image, wherever they stand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anchorsmith.arrays import F64, Indices
from anchorsmith.formats.labels import Images
from anchorsmith.formats.tables.cells import Column


class ArrowTexts(Sequence[str]):
    """Leaves texts in Arrow until they are asked for. As Python's, they would outweigh the file."""

    def __init__(self, texts: Column) -> None:
        self._texts = texts

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, at: Any) -> Any:
        found = self._texts[at]
        return found.to_pylist() if isinstance(at, slice) else found.as_py()


class TableImages:
    """Keeps the distinct images of each batch of rows, and merges the batches at the end."""

    def __init__(self) -> None:
        self._names: list[Column] = []
        self._splits: list[Column] = []
        self._sizes: list[F64] = []
        self._count = 0

    def add(self, names: Column, splits: Column, sizes: F64) -> Indices:
        """Returns a provisional number for each row's image."""
        firsts, places = _distinct(names, splits, sizes)
        self._names.append(names.take(firsts))
        self._splits.append(splits.take(firsts))
        self._sizes.append(sizes[firsts])
        numbers = places + self._count
        self._count += len(firsts)
        return numbers

    def merged(self) -> tuple[Images, Indices]:
        """Returns the images, and the place among them for each provisional number."""
        if not self._count:
            return Images.one_a_file(1), np.zeros(1, np.int32)
        names = pa.concat_arrays(self._names)
        splits = pa.concat_arrays(self._splits)
        sizes = np.vstack(self._sizes)
        firsts, places = _distinct(names, splits, sizes)
        images = Images(
            files=np.zeros(len(firsts), np.int32),
            sizes=sizes[firsts],
            names=ArrowTexts(names.take(firsts)),
            splits=ArrowTexts(splits.take(firsts)),
        )
        return images, places.astype(np.int32)


def _distinct(names: Column, splits: Column, sizes: F64) -> tuple[Indices, Indices]:
    """Returns the first row of each image, and each row's image."""
    name, split = (
        np.array(pc.dictionary_encode(each).indices, np.int64) for each in (names, splits)
    )
    width, height = np.nan_to_num(sizes, posinf=0, neginf=0).astype(np.int64).T
    # One integer for each row sorts many times as fast as a row of four.
    keys = ((name * (split.max(initial=0) + 1) + split) << 32) + width * 65_537 + height
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, places
