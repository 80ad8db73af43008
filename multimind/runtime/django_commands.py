"""Runs a Django command, with the database up if it needs one."""

from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import connection

from multimind import config
from multimind.database import server
from multimind.runtime import schema

# Our own commands say the same with `needs_database = False`.
NEED_NO_DATABASE = {"check", "compilemessages", "diffsettings", "findstatic", "makemessages", "spectacular"}


def run_command(arguments: list[str]) -> None:
    django.setup()
    name = arguments[0]
    app = get_commands().get(name)
    is_offline = name in NEED_NO_DATABASE or "--help" in arguments
    if not app or is_offline or not getattr(load_command_class(app, name), "needs_database", True):
        return execute_from_command_line(["multimind", *arguments])
    with connected():
        # So that `createuser` works before the first `serve`. Django's own commands get the database as it is.
        if not app.startswith("django.") and schema.is_empty():
            schema.migrate()
        execute_from_command_line(["multimind", *arguments])


@contextmanager
def connected() -> Iterator[None]:
    with server.available():
        django.setup()
        settings.SECRET_KEY = config.SECRET_KEY  # differs only if another first command stored its key sooner
        try:
            yield
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]
