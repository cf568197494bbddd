"""Keep or replace, and the reasons in words. `engine/gains.py` has the rule."""

from anchorsmith import v1
from anchorsmith.engine import gains
from anchorsmith.engine.gains import BY_BAND, BY_CLASS
from anchorsmith.engine.score import BANDS
from anchorsmith.errors import printable
from anchorsmith.results.phrases import at_stake, meaning_of_missed, share_missed
from anchorsmith.tasks.scores import Scores

MOST_NAMED = 3


def judge(current: Scores, fitted: Scores, whose: str) -> v1.Verdict:
    """`whose` names the current anchors, as in "the stock"."""
    trainer = current.trainer
    spec = trainer.spec
    before = current.coverage
    after = fitted.coverage
    is_same = fitted.is_same_as(current)

    # First, how many boxes are missed.
    overall = share_missed(spec, 1 - before.recall, whose)
    if not is_same:
        overall += f" With the new anchors, {1 - after.recall:.1%} are."
    reasons = [overall]

    # Then the classes that gain most, and the class and the band that lose most.
    subjects = {
        BY_CLASS: [f'In the class "{printable(name)}"' for name in trainer.boxes.class_names],
        BY_BAND: [f"For {band} boxes" for band in BANDS],
    }
    named = [(BY_CLASS, place) for place in gains.helped_classes(before, after)[:MOST_NAMED]]
    for by in subjects:
        if len(subjects[by]) > 1:
            named += [(by, place) for place in gains.harmed(before, after, by)[:1]]
    for by, place in named:
        old, new = (1 - coverage.recalls(by)[place] for coverage in (before, after))
        moves = "falls" if new < old else "rises"
        reasons.append(f"{subjects[by][place]}, that share {moves} from {old:.1%} to {new:.1%}.")
    reasons.append(meaning_of_missed(spec))

    # Last, what decided.
    decision = v1.Verdict.KEEP
    if gains.should_replace(before, after):
        decision = v1.Verdict.REPLACE
        why = (
            f"No class with {gains.SIZEABLE} boxes or more loses any. "
            f"No band of sizes with that many loses over {gains.BAND_LEEWAY:.1%}."
        )
    elif is_same:
        why = (
            f"No change was found that gains {gains.OVERALL_GAIN:.0%} of all boxes or "
            f"{gains.CLASS_GAIN:.0%} of a class, and harms no class and no band of sizes. "
            "--refit fits every anchor anyway."
        )
    elif gains.is_harmless(before, after):
        why = "The new anchors gain too few boxes to be worth a change."
    else:
        why = "The new anchors lose boxes that are served now."
    reasons.append(why)
    if trainer.profile.best_anchor and before.assigned.sum() < before.seen.sum():
        reasons.append(
            "The current masks leave out an anchor, and its boxes with it. The new masks use "
            "every anchor, so change the masks too."
        )
    return v1.Verdict(decision=decision, reasons=[*reasons, at_stake(spec)])
