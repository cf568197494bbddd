"""Generated inputs. Nothing in anchorsmith was tuned on them."""

import numpy as np

from anchorsmith.arrays import F32


def sizes(count: int, seed: int = 0) -> F32:
    """Widths and heights at 640 px, from twelve classes that differ in scale and shape."""
    random = np.random.default_rng(seed)
    label = random.choice(12, count, p=random.dirichlet(np.full(12, 2.0)))
    scale = random.normal(random.uniform(2.6, 5.2, 12)[label], 0.55)
    shape = random.normal(random.normal(0, 0.3, 12)[label], 0.2)
    logs = np.column_stack((scale + shape, scale - shape))
    return np.exp(logs).clip(2, 470).astype(np.float32)
