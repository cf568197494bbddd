"""Between a detector's unknowns and its anchors, in the terms that the engine works with.

A profile's `form` is a function from scales and ratios to anchors. A kernel cannot call it, so it
is measured: with every unknown at 1, the sides are the factors of a `Formula`, and raising one
unknown to e shows its powers.
"""

import numpy as np

from anchorsmith.arrays import F64
from anchorsmith.engine.pattern import Formula
from anchorsmith.spec.levels import head_of
from anchorsmith.tasks.trainer import Trainer

MOST_RATIO = 100
RATIO_TICKS = 1000
LEAST_TURNED_RATIO = 1.1
"""A ratio that is used both ways would give nearly the same anchor twice under this."""
SMALLEST_SIDE_PX = 1.1
"""torchvision would round a side of 1 px or less to nothing."""


def formula_of(trainer: Trainer) -> Formula:
    spec = trainer.spec
    profile = trainer.profile
    form = profile.form
    count = len(ordinary_unknowns(trainer))
    factors = trainer.exact_anchors(np.ones(count))
    raised = [trainer.exact_anchors(unknowns) for unknowns in np.exp(np.eye(count))]
    powers = np.log(np.dstack(raised) / factors[..., None]).round(6)

    follows = np.zeros(count, bool)
    limits: list[tuple[float, float, float]]
    if form:
        scales = count - spec.ratios
        least_ratio = LEAST_TURNED_RATIO if form.both_ways else 1 / MOST_RATIO
        limits = [(1 / form.steps_in_one, np.inf, form.steps_in_one)] * scales
        limits += [(least_ratio, MOST_RATIO, RATIO_TICKS)] * spec.ratios
        # The scales rise, and so do the ratios.
        follows[1:] = True
        follows[scales] = False
        smallest = SMALLEST_SIDE_PX
    else:
        limits = [(1, np.inf, 1)] * count
        smallest = profile.augmentation.smallest_px // 1 + 1

    short_sides = np.full(factors.shape, (smallest, np.inf))
    floors = trainer.goal.floors
    if any(floors) and not spec.refit:
        # A repair keeps a new anchor between its level's floor and the next level's.
        bounds = np.maximum([*floors, np.inf], smallest)
        short_sides = np.column_stack((bounds[trainer.levels], bounds[trainer.levels + 1]))
    return Formula(
        factors=factors,
        powers=powers,
        longest=longest_sides(trainer),
        grain=profile.grain,
        short_sides=short_sides,
        limits=np.array(limits),
        follows=follows,
        ratios=spec.ratios,
    )


def longest_sides(trainer: Trainer) -> F64:
    """Returns the width and the height that the detector cuts its anchors to."""
    form = trainer.profile.form
    return np.full(2, trainer.input_px if form and form.both_ways else np.inf, float)


def ordinary_unknowns(trainer: Trainer) -> F64:
    """For a model whose own anchors cannot be the start. Widths and heights need no start."""
    spec = trainer.spec
    form = trainer.profile.form
    if not form:
        return np.ones(2 * spec.anchors)
    ratios = 2 ** np.linspace(-1, 1, spec.ratios) if spec.ratios > 1 else [1.0]
    return np.append(form.ordinary_scales(head_of(spec)), form.ssd_ratios or ratios).round(3)


def unknowns_of(anchors: F64, formula: Formula) -> F64 | None:
    """Returns the unknowns that give these anchors, if any do."""
    if anchors.shape != formula.factors.shape:
        return None
    if not formula.ratios:
        return anchors.ravel()
    # In logarithms, the formula is a linear system.
    powers = formula.powers.reshape(anchors.size, -1)
    logs = np.log(anchors / formula.factors).ravel()
    solved, *_ = np.linalg.lstsq(powers, logs)
    if not np.allclose(powers @ solved, logs, rtol=0, atol=1e-3):
        return None
    unknowns: F64 = np.exp(solved).round(6)
    return unknowns
