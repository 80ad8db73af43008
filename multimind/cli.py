"""The `multimind` command. Each subcommand imports what it needs, so that the light ones start at once."""

import argparse
import os
import signal
import sys
from pathlib import Path

from multimind.runtime.console import OperatorError, hand_over

HELP = """\
usage: multimind [COMMAND] [ARG...]      (in a checkout: ./run [COMMAND] [ARG...])

  serve             migrate, then run the site and its worker (the default; see `serve --help`)
  createuser NAME   add a person
  backup FILE       write the database to a file, even while serving
  restore FILE      replace the database with a backup, while the site is stopped
  psql [ARG...]     run psql on the site's database
  test [ARG...]     run a checkout's tests with pytest
  help              list the other commands, Django's among them
"""


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "multimind.settings")
    # As an exception, the signal lets every command stop the private Postgres on its way out.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        sys.exit(_dispatch(sys.argv[1:]))
    except OperatorError as error:
        sys.exit(str(error))
    except PermissionError as error:
        sys.exit(f"This user may not use {error.filename}. Run as the user who owns it, or choose another place.")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(HELP, end="")
        return 0
    if not arguments or arguments[0].startswith("-"):
        return _serve(arguments)
    own = {"serve": _serve, "psql": _psql, "test": _test, "backup": _backup, "restore": _restore}
    return own[arguments[0]](arguments[1:]) if arguments[0] in own else _django(arguments)


def _serve(arguments: list[str]) -> int:
    from multimind.runtime.serve import serve

    parser = argparse.ArgumentParser("multimind serve", description="Migrates, then runs the site and its worker.")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens the site to your network")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument("--processes", type=int, default=1, metavar="N", help="web processes (default: %(default)s)")
    parser.add_argument("--only", choices=["web", "worker"], help="run one part, when the other runs elsewhere")
    serve(**vars(parser.parse_args(arguments)))
    return 0


def _psql(arguments: list[str]) -> int:
    from multimind.runtime import database

    with database.available():
        return hand_over(database.start_client("psql", *arguments))


def _test(arguments: list[str]) -> int:
    from multimind.runtime.testing import run_tests

    return run_tests(arguments)


def _backup(arguments: list[str]) -> int:
    from multimind.runtime.backups import backup

    backup(_file("backup", "Writes the database to a file, even while serving.", arguments))
    return 0


def _restore(arguments: list[str]) -> int:
    from multimind.runtime.backups import restore

    restore(_file("restore", "Replaces the database with a backup, then repeats later erasures.", arguments))
    return 0


def _file(command: str, description: str, arguments: list[str]) -> Path:
    parser = argparse.ArgumentParser(f"multimind {command}", description=description)
    parser.add_argument("file", type=Path)
    return parser.parse_args(arguments).file.absolute()


def _django(arguments: list[str]) -> int:
    from multimind.runtime.django_commands import run_command

    run_command(arguments)
    return 0
