"""A result in the form that a detector takes."""

from anchorsmith import v1
from anchorsmith.detectors import forms
from anchorsmith.detectors.profiles import PROFILES, profile_name
from anchorsmith.errors import invalid


def export(result: v1.AnchorSet, detector: str = "", *, is_trained: bool = False) -> v1.Export:
    """The anchors as `detector` takes them; by default, as the one that they were fitted for.

    `is_trained` says that a model was trained with them, as a file that only decodes one needs.
    """
    if not (detector := detector or result.spec.detector):
        raise invalid(f"name the detector with --for: one of {', '.join(PROFILES)}")
    profile = PROFILES[name := profile_name(detector)]
    fitted_for = PROFILES.get(result.spec.detector)
    form = fitted_for.form if fitted_for else None
    # Any sizes and ratios can be listed level by level; the other forms are narrower.
    if form != profile.form and not (
        profile.form is forms.SIZES and form in (forms.SCALES, forms.OCTAVES)
    ):
        raise invalid(f"{name} takes its anchors in another form; fit again with --for {name}")
    if profile.only_decodes and not is_trained and name != result.spec.detector:
        raise invalid(
            f"{name} only decodes a trained model, and any anchors but the model's own distort "
            f"every box. Export them from its checkpoint: `anchorsmith export MODEL.pt --for "
            f"{name}`. If it was trained with exactly these, give --force"
        )
    written = profile.write(result)
    size = result.spec.size
    if (
        profile.by_long_side
        and result.spec.resize == v1.Spec.LETTERBOX
        and size.width != size.height
    ):
        written.notes.append(
            f"These anchors are for images that fit within {size.width}x{size.height}, and {name} "
            f"scales by the long side alone; fit again with --for {name}."
        )
    if result.spec.resize != profile.resize and name != result.spec.detector:
        theirs, ours = (
            v1.Spec.Resize.Name(r).lower() for r in (profile.resize, result.spec.resize)
        )
        written.notes.append(
            f"These anchors were fitted with --resize {ours}, and {name} usually has {theirs}; "
            f"unless yours differs, fit again with --for {name}."
        )
    return written
