"""A step between releasing a dataset version and training on it: SOURCE DATASET VERSION CONFIG."""

import sys

from anchorsmith import Client

source, dataset, version, config = sys.argv[1:]

with Client() as client:
    result = client.fit(source, config=config, dataset=dataset, version=version, timeout=600)

print(result.message.name, *result.reasons, sep="\n")
if result.verdict != "keep":
    print(*result.apply(config), sep="\n")
