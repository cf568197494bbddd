"""Logging for the front and the workers. Pass `history` or any of `EXTRAS` in `extra`."""

import json
import logging
from datetime import UTC, datetime

EXTRAS = ("job", "project", "caller", "peer")


class _Formatter(logging.Formatter):
    def __init__(self, process: str, as_json: bool) -> None:
        super().__init__()
        self._process = process
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "process": self._process,
            "level": record.levelname,
            **{name: getattr(record, name, None) for name in EXTRAS},
            "message": record.getMessage(),
            "history": getattr(record, "history", None),
            "traceback": record.exc_info and self.formatException(record.exc_info),
        }
        present = {name: value for name, value in fields.items() if value}
        return json.dumps(present) if self._as_json else " ".join(present.values())


def configure(process: str, log_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(process, log_format == "json"))
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    for ours in ("anchorsmith", "anchorsmith_service", "anchorsmith_worker"):
        logging.getLogger(ours).setLevel(logging.INFO)
