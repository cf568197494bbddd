"""The size of each image of a shard: as declared, from its header, from a table or as given."""

from functools import cached_property

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, Indices, any_in_row
from anchorsmith.dataset.find.images import ImageFinder, image_stem
from anchorsmith.dataset.find.plan import Shard, find_images
from anchorsmith.dataset.part import SizeCheck
from anchorsmith.dataset.resize import needs_image_sizes
from anchorsmith.errors import InputError, Reason, printable
from anchorsmith.formats.labels import BoxLayout, Labels, to_corners
from anchorsmith.formats.splits import OTHER, UNSPLIT, split_of
from anchorsmith.storage import paths
from anchorsmith.storage.base import NOT_FETCHED
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.tree import Tree

CHECKED_A_BATCH = 8
SLACK = 0.02


class ImageSizes:
    def __init__(self, shard: Shard, spec: v1.Spec, locator: Locator) -> None:
        self._shard, self._spec, self._locator = shard, spec, locator

    def of(self, labels: Labels) -> F64:
        """(images, 2), with 0 where a size is unknown."""
        sizes, spec = labels.images.sizes.astype(np.float64), self._spec
        unknown = any_in_row(~((sizes > 0) & (sizes < 1e9)))
        sizes[unknown] = 0
        # Pixel labels want a size even where resizing does not, to be clipped.
        if labels.normalized and not needs_image_sizes(True, spec):
            return sizes
        has_boxes = np.bincount(labels.image, minlength=len(sizes)) > 0
        wanted = np.flatnonzero(has_boxes & (unknown | (spec.sizes_from == v1.Spec.IMAGES)))
        pointers: dict[int, str] = {}
        for some in np.split(wanted, range(16_384, len(wanted), 16_384)) if wanted.size else ():
            found = {
                i: path
                for i, path in zip(some.tolist(), self._paths(labels, some), strict=True)
                if path
            }
            measured = np.reshape(self._measured(list(found.values())), (-1, 2))
            images, is_known = np.array(list(found), int), measured[:, 0] > 0
            sizes[images[is_known]] = measured[is_known]
            pointers |= {
                image: found[image] for image in images[measured[:, 0] == NOT_FETCHED[0]].tolist()
            }
        for image in wanted[sizes[wanted, 0] == 0].tolist() if self._shard.sizes else ():
            sizes[image] = self._shard.sizes.get(self._stem(labels, image), (0, 0))
        if wanted.size:
            sizes[sizes[:, 0] == 0] = spec.image_size.width, spec.image_size.height
        for image, path in pointers.items():
            if not sizes[image, 0] and needs_image_sizes(labels.normalized, spec):
                raise InputError(
                    Reason.BAD_DATASET,
                    f"{path} is a Git LFS pointer, so its size is unknown; run `git lfs pull`, or "
                    "give --image-size WxH or --image-sizes TABLE.csv",
                )
        return sizes

    def check(self, labels: Labels, layout: BoxLayout) -> SizeCheck:
        """Holds a few declared sizes against the images. Fractions are right for either."""
        declared = labels.images.sizes
        if labels.normalized or self._spec.sizes_from or not (declared > 0).any():
            return SizeCheck()
        tried, checked, contradicted, example = self._few_paths(labels), 0, 0, ""
        for (image, path), real in zip(
            tried.items(), self._measured(list(tried.values())), strict=True
        ):
            size, corners = (
                declared[image],
                to_corners(labels.corners[labels.image == image], layout),
            )
            if not (real[0] > 0 and (size > 0).all() and len(corners)):
                continue
            checked += 1
            # A size from before EXIF's rotation has its sides swapped.
            if np.allclose(sorted(size), sorted(real), rtol=SLACK):
                continue
            reach = np.nan_to_num(corners[:, 2:]).max(axis=0) / (1 + SLACK)
            is_same_shape = abs(size[0] * real[1] / (size[1] * real[0]) - 1) < SLACK
            if (reach <= size).all() and (
                (reach > real).any() or (is_same_shape and size[0] < real[0])
            ):
                return SizeCheck(images_were_resized=True)
            contradicted += 1
            example = "{} is {}x{}, and declared as {:g}x{:g}".format(
                paths.name(path), *real, *size
            )
        return SizeCheck(checked, contradicted, printable(example))

    def _few_paths(self, labels: Labels) -> dict[int, str]:
        if self._shard.images is not None:
            files = labels.images.files
            some = range(0, len(files), len(files) // CHECKED_A_BATCH + 1)
            return {image: path for image in some if (path := self._shard.images[files[image]])}
        by_name, found = {paths.name(path): path for path in self._shard.some_images}, {}
        for image, written in enumerate(labels.images.names[:] if by_name else ()):
            if path := by_name.get(written[written.rfind("/") + 1 :]):
                found[image] = path
        # The few images may be of another split, whose files have the same names.
        splits, folder = {*self._shard.splits, OTHER}, self._shard.folder
        homes = {
            image: paths.relative(path, folder).rpartition("/")[0] for image, path in found.items()
        }
        return {
            i: path
            for i, path in found.items()
            if UNSPLIT in splits or split_of(homes[i]) in splits
        }

    def _measured(self, images: list[str]) -> list[tuple[int, int]]:
        storage, _ = self._locator.locate(self._spec.images or self._shard.source)
        return storage.image_sizes(images) if images else []

    def _stem(self, labels: Labels, image: int) -> str:
        if labels.images.names:
            return image_stem(labels.images.names[image])
        return paths.stem(self._shard.files[labels.images.files[image]])

    def _paths(self, labels: Labels, wanted: Indices) -> list[str]:
        files = labels.images.files[wanted].tolist()
        if self._shard.images is not None:
            return [self._shard.images[file] for file in files]
        if not labels.images.names:
            return self._finder.of_label_files([self._shard.files[file] for file in files])
        first, path = int(wanted[0]), self._shard.files[files[0]]
        names = labels.images.names[first : wanted[-1] + 1]
        return [self._finder.named(names[image - first], path) for image in wanted.tolist()]

    @cached_property
    def _finder(self) -> ImageFinder:
        shard = self._shard
        storage, _ = self._locator.locate(shard.source)
        return find_images(self._spec, self._locator, Tree(storage), shard.folder, shard.files)
