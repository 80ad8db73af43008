"""Logging. Nobody's text goes into a log."""

LOGGING = {"version": 1, "disable_existing_loggers": False}
