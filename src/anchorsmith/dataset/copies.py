"""Refuses a dataset that labels the same images twice, such as a subset beside the whole."""

from collections import Counter
from collections.abc import Hashable, Sequence

from anchorsmith.errors import ambiguous
from anchorsmith.storage import paths


def refuse_copies(
    files: Sequence[str], images: Sequence[Hashable], folder: str, share: float
) -> None:
    """Each of `files` labels the image at its place in `images`.

    Refuses if, within one folder, more than `share` of the images were labelled by another file.
    """
    if len(set(images)) == len(images):
        return
    images_in = Counter(map(paths.parent, files))
    repeats_in = Counter[str]()
    first_file: dict[Hashable, str] = {}
    for file, image in zip(files, images, strict=True):
        other = first_file.setdefault(image, file)
        if other != file:
            home = paths.parent(file)
            repeats_in[home] += 1
            if repeats_in[home] > share * images_in[home]:
                raise ambiguous(
                    f"{paths.relative(other, folder)} and {paths.relative(file, folder)} label the "
                    "same images; point at the one file or folder of labels that you mean"
                )
