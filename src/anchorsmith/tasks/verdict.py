"""Keep or replace, and the reasons in words. `engine/gains.py` has the rule."""

from anchorsmith import v1
from anchorsmith.engine import gains
from anchorsmith.engine.gains import BY_BAND, BY_CLASS, Coverage
from anchorsmith.engine.score import BANDS
from anchorsmith.errors import printable
from anchorsmith.results.phrases import at_stake, meaning_of_missed, share_missed
from anchorsmith.tasks.scoring import Scores

MOST_NAMED = 3


def judge(current: Scores, fitted: Scores, whose: str) -> v1.Verdict:
    """`whose` names the current anchors, as in "the stock"."""
    scorer, before, after = current.scorer, current.coverage, fitted.coverage
    spec = scorer.spec
    is_same = fitted.is_same_as(current)
    reasons = [share_missed(spec, 1 - before.overall, whose)]
    if not is_same:
        reasons[0] += f" With the new anchors, {1 - after.overall:.1%} are."

    classes = [f'In the class "{printable(name)}"' for name in scorer.boxes.class_names]
    for place in gains.helped_classes(before, after)[:MOST_NAMED]:
        reasons.append(_change(classes[place], before, after, BY_CLASS, place))
    for by, subjects in ((BY_CLASS, classes), (BY_BAND, [f"For {band} boxes" for band in BANDS])):
        if len(subjects) > 1:
            for place in gains.harmed(before, after, by)[:1]:
                reasons.append(_change(subjects[place], before, after, by, place))
    reasons.append(meaning_of_missed(spec))

    if replace := gains.should_replace(before, after):
        reasons.append(
            f"No class loses boxes, and no band of sizes over {gains.BAND_LEEWAY:.1%} of its own."
        )
    elif is_same:
        reasons.append(
            f"No change was found that gains {gains.OVERALL_GAIN:.0%} of all boxes or "
            f"{gains.CLASS_GAIN:.0%} of a class, and harms no class and no band of sizes. "
            "--refit fits every anchor anyway."
        )
    elif gains.is_harmless(before, after):
        reasons.append("The new anchors gain too few boxes to be worth a change.")
    else:
        reasons.append("The new anchors lose boxes that are served now.")
    if scorer.profile.best_anchor and before.assigned.sum() < before.seen.sum():
        reasons.append(
            "The current masks leave out an anchor, and its boxes with it. The new masks use "
            "every anchor, so change the masks too."
        )
    reasons.append(at_stake(spec))
    return v1.Verdict(decision=v1.Verdict.REPLACE if replace else v1.Verdict.KEEP, reasons=reasons)


def _change(subject: str, before: Coverage, after: Coverage, by: int, place: int) -> str:
    old, new = (1 - coverage.shares(by)[place] for coverage in (before, after))
    return f"{subject}, that share {'falls' if new < old else 'rises'} from {old:.1%} to {new:.1%}."
