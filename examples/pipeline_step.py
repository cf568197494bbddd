"""A step between releasing a dataset version and training on it: SOURCE DATASET VERSION CONFIG."""

import sys

from anchorsmith import Client, v1

source, dataset, version, config = sys.argv[1:]

with Client() as client:
    result = client.fit(source, config=config, dataset=dataset, version=version, timeout=600)

print(result.message.name, *result.message.verdict.reasons, sep="\n")
if result.message.verdict.decision != v1.Verdict.KEEP:
    print(*result.apply(config), sep="\n")
