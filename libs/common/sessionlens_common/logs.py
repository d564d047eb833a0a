"""JSON logs in which an exception is its type and its place, since its message can quote speech."""

import logging
import traceback

import structlog
from structlog.typing import EventDict, WrappedLogger


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.processors.TimeStamper(fmt="iso"),
                _describe_exception,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.JSONRenderer(),
            ]
        )
    )
    # The level is for our own loggers: at debug level, libraries log payloads and credentials.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for ours in ("sessionlens", "sessionlens_asr", "sessionlens_common", "sessionlens_gateway"):
        logging.getLogger(ours).setLevel(level)


def _describe_exception(_logger: WrappedLogger, _method: str, entry: EventDict) -> EventDict:
    kind, _, trace = entry.pop("exc_info", None) or (None, None, None)
    if kind is not None:
        entry["error"] = kind.__name__
        entry["at"] = [
            f"{frame.f_globals.get('__name__')}:{line}" for frame, line in traceback.walk_tb(trace)
        ]
    return entry
