"""Trains a detector with several anchor sets on the same batches: docs/training-study.md."""

import os

os.environ.setdefault("YOLO_OFFLINE", "true")
os.environ.setdefault("YOLO_AUTOINSTALL", "false")
os.environ.setdefault("TQDM_DISABLE", "1")
# A run has one core, and `--jobs` uses more.
os.environ.setdefault("OMP_NUM_THREADS", "1")
