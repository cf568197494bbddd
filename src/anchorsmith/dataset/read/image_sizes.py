"""The size of each image of a shard: as declared, from its header, from a table or as given."""

from functools import cached_property

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, Indices, any_in_row
from anchorsmith.dataset.find.images import ImageFinder, image_stem
from anchorsmith.dataset.find.plan import Shard, image_finder
from anchorsmith.dataset.part import SizeCheck
from anchorsmith.dataset.resize import needs_image_sizes
from anchorsmith.errors import bad_dataset, printable
from anchorsmith.formats.labels import BoxLayout, Images, Labels, to_corners
from anchorsmith.formats.splits import OTHER, UNSPLIT, split_of
from anchorsmith.storage import paths
from anchorsmith.storage.base import NOT_FETCHED
from anchorsmith.storage.image_header import ImageSize
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.tree import Tree

MEASURED_AT_ONCE = 16_384
CHECKED_A_BATCH = 8
SLACK = 0.02


class ImageSizes:
    def __init__(self, shard: Shard, spec: v1.Spec, locator: Locator) -> None:
        self._shard = shard
        self._spec = spec
        self._locator = locator

    def of(self, labels: Labels) -> F64:
        """Returns (images, 2), with 0 where a size is unknown."""
        spec = self._spec
        sizes = labels.images.sizes.astype(np.float64)
        is_unknown = any_in_row(~((sizes > 0) & (sizes < 1e9)))
        sizes[is_unknown] = 0
        # Boxes in pixels want a size even where resizing does not, to be clipped.
        is_needed = needs_image_sizes(labels.normalized, spec)
        if labels.normalized and not is_needed:
            return sizes
        has_boxes = np.bincount(labels.image, minlength=len(sizes)) > 0
        wanted = np.flatnonzero(has_boxes & (is_unknown | (spec.sizes_from == v1.Spec.IMAGES)))

        pointers = {}
        for start in range(0, len(wanted), MEASURED_AT_ONCE):
            some = wanted[start : start + MEASURED_AT_ONCE]
            found = self._paths(labels.images, some)
            for image, size in self._measure(found).items():
                if size == NOT_FETCHED:
                    pointers[image] = found[image]
                elif size[0]:
                    sizes[image] = size
        if self._shard.sizes:
            for image in wanted[sizes[wanted, 0] == 0].tolist():
                sizes[image] = self._shard.sizes.get(self._stem(labels.images, image), 0)
        if wanted.size:
            sizes[sizes[:, 0] == 0] = spec.image_size.width, spec.image_size.height

        for image, path in pointers.items():
            if is_needed and not sizes[image, 0]:
                raise bad_dataset(
                    f"{path} is a Git LFS pointer, so its size is unknown; run `git lfs pull`, or "
                    "give --image-size WxH or --image-sizes TABLE.csv"
                )
        return sizes

    def check(self, labels: Labels, layout: BoxLayout) -> SizeCheck:
        """Holds a few declared sizes against the images. Fractions are right for any size."""
        check = SizeCheck()
        if labels.normalized or self._spec.sizes_from or not (labels.images.sizes > 0).any():
            return check
        sample = self._sample(labels.images)
        for image, real in self._measure(sample).items():
            declared = labels.images.sizes[image]
            corners = to_corners(labels.corners[labels.image == image], layout)
            if not (real[0] > 0 and (declared > 0).all() and len(corners)):
                continue
            check.checked += 1
            # A size from before EXIF's rotation has its sides swapped.
            if np.allclose(sorted(declared), sorted(real), rtol=SLACK):
                continue
            # The boxes go with the declared size if they reach beyond the image, or if the image
            # is only a larger copy.
            reach = np.nan_to_num(corners[:, 2:]).max(axis=0) / (1 + SLACK)
            across, down = real / declared
            is_enlarged = across > 1 and abs(down / across - 1) < SLACK
            if (reach <= declared).all() and (is_enlarged or (reach > real).any()):
                return SizeCheck(images_were_resized=True)
            name = printable(paths.name(sample[image]))
            text = "{} is {}x{}, and declared as {:g}x{:g}".format(name, *real, *declared)
            check.contradictions.append(text)
        return check

    def _sample(self, images: Images) -> dict[int, str]:
        """Returns the paths of a few images, by their number."""
        shard = self._shard
        if shard.images is not None:
            return self._paths(images, paths.spread(np.arange(len(images.files)), CHECKED_A_BATCH))
        # An image of another split may have the same name, so it does not count.
        splits = {*shard.splits, OTHER}
        by_name = {
            paths.name(path): path
            for path in shard.some_images
            if UNSPLIT in splits
            or split_of(paths.relative(paths.parent(path), shard.folder)) in splits
        }
        names = map(paths.name, images.names[:] if by_name else ())
        return {image: by_name[name] for image, name in enumerate(names) if name in by_name}

    def _measure(self, found: dict[int, str]) -> dict[int, ImageSize]:
        storage, _ = self._locator.locate(self._spec.images or self._shard.source)
        return dict(zip(found, storage.image_sizes(list(found.values())), strict=True))

    def _stem(self, images: Images, image: int) -> str:
        if images.names:
            return image_stem(images.names[image])
        return paths.stem(self._shard.files[images.files[image]])

    def _paths(self, images: Images, wanted: Indices) -> dict[int, str]:
        """Returns the paths of those `wanted` images that can be found, by their number."""
        shard = self._shard
        numbers = wanted.tolist()
        files = images.files[wanted].tolist()
        if shard.images is not None:
            found = [shard.images[file] for file in files]
        elif images.names:
            # One slice is much quicker than a name at a time, if they are Arrow's.
            first = numbers[0]
            names = images.names[first : numbers[-1] + 1]
            file = shard.files[files[0]]
            found = [self._finder.named(names[image - first], file) for image in numbers]
        else:
            found = self._finder.of_label_files([shard.files[file] for file in files])
        return {image: path for image, path in zip(numbers, found, strict=True) if path}

    @cached_property
    def _finder(self) -> ImageFinder:
        shard = self._shard
        storage, _ = self._locator.locate(shard.source)
        return image_finder(self._spec, self._locator, Tree(storage), shard.folder, shard.files)
