"""A pipeline step that stops when a new version of a dataset needs other anchors.

    python anchors_hold.py SOURCE DATASET VERSION TRAINED_ON

TRAINED_ON is the version that the anchors in use were fitted to. The light client is enough.
"""

import json
import sys
from pathlib import Path

from anchorsmith import Client

source, dataset, version, trained_on = sys.argv[1:]

with Client() as client:
    # This pins the version to its content, and records where it is.
    client.fit(source, detector="yolov5", dataset=dataset, version=version)
    comparison = client.compare(trained_on, version, detector="yolov5", dataset=dataset)

print(comparison)
Path("metrics.json").write_text(json.dumps(comparison.flat_metrics(), indent=2))
sys.exit(0 if comparison.holds else 1)
