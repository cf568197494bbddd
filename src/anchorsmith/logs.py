"""Logging for the front and the workers."""

import logging


def configure(process: str) -> None:
    logging.basicConfig(format=f"%(asctime)s {process} %(levelname)s %(message)s")
    for ours in ("anchorsmith", "anchorsmith_service", "anchorsmith_worker"):
        logging.getLogger(ours).setLevel(logging.INFO)
