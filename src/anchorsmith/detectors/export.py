"""Writes a result as a detector takes it, with notes on where the two do not quite agree."""

from anchorsmith import v1
from anchorsmith.detectors import forms
from anchorsmith.detectors.profiles import NO_DETECTOR, PROFILES, profile_name
from anchorsmith.errors import invalid


def export(result: v1.AnchorSet, detector: str = "", *, is_trained: bool = False) -> v1.Export:
    """Returns the anchors as `detector` takes them; by default, as the one they were fitted for.

    `is_trained` says that a model was trained with them, as a file that only decodes one needs.
    """
    fitted = result.spec
    detector = detector or fitted.detector
    if not detector:
        raise invalid(f"name the detector with --for: one of {', '.join(PROFILES)}")
    name = profile_name(detector)
    profile = PROFILES[name]
    is_another = name != fitted.detector
    again = f"fit again with --for {name}"

    form = PROFILES.get(fitted.detector, NO_DETECTOR).form
    # Scales of the stride can be listed as each level's sizes, but not the other way round.
    converts = profile.form is forms.SIZES and form in (forms.SCALES, forms.OCTAVES)
    if form != profile.form and not converts:
        raise invalid(f"{name} takes its anchors in another form; {again}")
    if profile.only_decodes and is_another and not is_trained:
        raise invalid(
            f"{name} only decodes a trained model, and any anchors but the model's own distort "
            f"every box. Export them from its checkpoint: `anchorsmith export MODEL.pt --for "
            f"{name}`. If it was trained with exactly these, give --force"
        )

    written = profile.write(result)
    width = fitted.size.width
    height = fitted.size.height
    if profile.by_long_side and fitted.resize == v1.Spec.LETTERBOX and width != height:
        written.notes.append(
            f"These anchors are for images that fit within {width}x{height}, and {name} scales by "
            f"the long side alone; {again}."
        )
    if is_another and fitted.resize != profile.resize:
        rule = v1.Spec.Resize.Name
        written.notes.append(
            f"These anchors were fitted with --resize {rule(fitted.resize).lower()}, and {name} "
            f"usually has {rule(profile.resize).lower()}; unless yours differs, {again}."
        )
    return written
