"""Logging. Nobody's text goes into a log: not by a path, a job's arguments, or an exception's message."""

import json
import logging
import sys
import threading
import traceback
from datetime import UTC, datetime

from multimind import config

logger = logging.getLogger(__name__)


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        line = f"{entry['time']} {entry['level']} {entry['logger']}: {entry['message']}"
        return f"{line}\n{entry['exception']}" if "exception" in entry else line


class JSONFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record) | getattr(record, "fields", {}))


def _entry(record: logging.LogRecord) -> dict[str, str]:
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": _message(record),
    }
    if record.exc_info and (error := record.exc_info[1]):
        entry["exception"] = _describe(error)
    return entry


def _message(record: logging.LogRecord) -> str:
    """The record's message, or a plainer one where a library's own would quote what someone sent."""
    if config.DEBUG:
        return record.getMessage()
    if record.name == "django.security.DisallowedHost":
        return "Refused a request for an unknown host. Set MULTIMIND_URL, or add to MULTIMIND_ALLOWED_HOSTS."
    if hasattr(request := getattr(record, "request", None), "resolver_match"):
        route = getattr(getattr(request, "resolver_match", None), "route", "?")
        return f"{getattr(request, 'method', '')} /{route} {getattr(record, 'status_code', '')}"
    if isinstance(job := getattr(record, "job", None), dict):
        return f"{job.get('task_name')}[{job.get('id')}] {getattr(record, 'action', '')}"
    if record.name == "asyncio":
        return record.getMessage().partition("\n")[0].partition("(")[0]  # the rest shows arguments and results
    if isinstance(record.msg, BaseException):
        return type(record.msg).__name__
    if record.args and isinstance(record.args, tuple):
        arguments = (type(item).__name__ if isinstance(item, BaseException) else item for item in record.args)
        return str(record.msg) % tuple(arguments)
    return record.getMessage()


def _describe(error: BaseException) -> str:
    """The stack and type of an exception and of its causes, oldest first."""
    if config.DEBUG:
        return "".join(traceback.format_exception(error)).rstrip()
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return "\n".join(
        "".join(traceback.format_tb(link.__traceback__)) + f"{type(link).__module__}.{type(link).__qualname__}"
        for link in reversed(chain)
    )


def catch_uncaught() -> None:
    """Sends what Python would print, message and all, through the log."""

    def report(error: BaseException | None) -> None:
        logger.critical("Uncaught exception", exc_info=error)

    sys.excepthook = lambda kind, error, stack: report(error)
    threading.excepthook = lambda failure: report(failure.exc_value)


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": TextFormatter}, "json": {"()": JSONFormatter}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": config.LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "ERROR" if config.LOG_LEVEL == "ERROR" else "WARNING"},
    "loggers": {
        # Naming it drops Django's own handlers, which print and mail whole requests.
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "mcp": {"level": "CRITICAL"},  # its messages quote what servers and programs send
        **{name: {"level": config.LOG_LEVEL} for name in ("multimind", "identities", "memory", "chat")},
    },
}
