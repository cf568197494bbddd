"""The images of a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anchorsmith.arrays import F64, Indices, Mask
from anchorsmith.formats.labels import Images
from anchorsmith.formats.tables.cells import Column, as_text, numbers


class _Texts(Sequence[str]):
    """Leaves texts in Arrow until they are asked for: as Python's, they would outweigh the file."""

    def __init__(self, texts: Column, places: Indices) -> None:
        self._texts, self._places = texts, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return self._texts.take(self._places[at]).to_pylist()
        return self._texts[self._places[at]].as_py()


class TableImages:
    """Rows of one name, split and size share an image, wherever in the table they stand."""

    def __init__(self) -> None:
        self._names, self._splits = [as_text(None, 0)], [as_text(None, 0)]
        self._sizes, self._count, self._is_named = [np.zeros((0, 2))], 0, True
        self.last, self._last_line = 0, 0

    def add(
        self,
        columns: Mapping[str, Column],
        size_roles: tuple[str, ...],
        used: Mask,
        lines: Indices,
        is_one_image: bool,
    ) -> Indices:
        """Each row's image, as `merged` takes it."""
        names, splits = (as_text(columns.get(role), len(lines)) for role in ("image", "split"))
        if "image" not in columns and is_one_image:
            self._is_named = False
        elif "image" not in columns:
            names = pa.array([f"line {line}" for line in lines.tolist()], names.type)
        sizes = (
            np.column_stack([numbers(columns[role]) for role in size_roles])
            if size_roles
            else np.zeros((len(lines), 2))
        )
        rows = np.flatnonzero(used)
        firsts, places, _ = _alike(names.take(rows), splits.take(rows), sizes[rows])
        image = np.zeros(len(lines), np.int32)
        image[rows] = places + self._count
        if rows.size and lines[rows[-1]] > self._last_line:
            self.last, self._last_line = image[rows[-1]], lines[rows[-1]]
        self._count += len(firsts)
        self._names.append(names.take(rows[firsts]))
        self._splits.append(splits.take(rows[firsts]))
        self._sizes.append(sizes[rows[firsts]])
        return image

    def merged(self) -> tuple[Images, Indices]:
        """The images, and the place among them of each that `add` gave."""
        if not self._count:
            return Images.one_a_file(1), np.zeros(1, np.int32)
        sizes = np.vstack(self._sizes)
        firsts, places, texts = _alike(
            pa.concat_arrays(self._names), pa.concat_arrays(self._splits), sizes
        )
        names, splits = (_Texts(each.dictionary, np.array(each.indices)[firsts]) for each in texts)
        images = Images(
            np.zeros(len(firsts), np.int32), sizes[firsts], names if self._is_named else (), splits
        )
        return images, places.astype(np.int32)


def _alike(names: Column, splits: Column, sizes: F64) -> tuple[Indices, Indices, list[Column]]:
    """The first row of each image, each row's image, and the two texts as dictionaries."""
    texts = [pc.dictionary_encode(names), pc.dictionary_encode(splits)]
    name, split = (np.array(each.indices, np.int64) for each in texts)
    width, height = np.nan_to_num(sizes, posinf=0, neginf=0).astype(np.int64).T
    keys = ((name * len(texts[1].dictionary) + split) << 32) + width * 65_537 + height
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, places, texts
