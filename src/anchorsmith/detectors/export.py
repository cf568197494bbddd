"""A result in the form that a detector takes."""

from anchorsmith import v1
from anchorsmith.detectors.profiles import PROFILES, profile_name
from anchorsmith.errors import invalid


def export(result: v1.AnchorSet, detector: str = "") -> v1.Export:
    """The anchors as `detector` takes them; by default, as the one that they were fitted for."""
    if not (detector := detector or result.spec.detector):
        raise invalid(f"name the detector with --for: one of {', '.join(PROFILES)}")
    profile = PROFILES[name := profile_name(detector)]
    fitted_for = PROFILES.get(result.spec.detector)
    form = fitted_for.form if fitted_for else "pairs"
    # Any sizes and ratios can be listed level by level; the other forms are narrower.
    if form != profile.form and (profile.form != "sizes" or form == "pairs"):
        raise invalid(f"{name} takes its anchors in another form; fit again with --for {name}")
    written = profile.write(result)
    if result.spec.resize != profile.resize and name != result.spec.detector:
        theirs, ours = (
            v1.Spec.Resize.Name(r).lower() for r in (profile.resize, result.spec.resize)
        )
        written.notes.append(
            f"These anchors were fitted with --resize {ours}, and {name} usually has {theirs}; "
            f"unless yours differs, fit again with --for {name}."
        )
    return written
