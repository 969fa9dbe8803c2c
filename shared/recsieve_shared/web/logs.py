"""Logs, as one JSON object a line on standard error. `extra={"facts": {...}}` adds fields."""

import json
import logging
from datetime import UTC, datetime

LOG_CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "recsieve_shared.web.logs.JsonLines"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"recsieve": {"level": "INFO"}},
}


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class Outage:
    """Logs a part's failure when it begins and when it ends, not once a request."""

    def __init__(self, part: str) -> None:
        self._part = part
        self.ongoing = False

    def begin(self, cause: object) -> None:
        if not self.ongoing:
            facts = {"part": self._part, "cause": str(cause) or type(cause).__name__}
            logging.getLogger("recsieve").error("failed", extra={"facts": facts})
        self.ongoing = True

    def end(self) -> None:
        if self.ongoing:
            logging.getLogger("recsieve").info("recovered", extra={"facts": {"part": self._part}})
        self.ongoing = False
