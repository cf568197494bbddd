"""Trains YOLOv5s with five anchor sets on the same folds and batches: docs/training-study.md."""

import os

os.environ.setdefault("YOLO_OFFLINE", "true")
os.environ.setdefault("YOLO_AUTOINSTALL", "false")
os.environ.setdefault("TQDM_DISABLE", "1")
