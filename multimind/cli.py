"""The `multimind` command. Each subcommand imports what it needs, so that the light ones start at once."""

import argparse
import os
import signal
import sys
from pathlib import Path

from multimind.system.output import OperatorError, hand_over

HELP = """\
usage: multimind [COMMAND] [ARG...]      (in a checkout: ./run [COMMAND] [ARG...])

Running a site
  serve                       migrate, then run the site and its worker (the default)
  createuser NAME             add a person
  backup FILE                 write the database to a file, even while serving
  restore FILE                replace the database with a backup, while the site is stopped
  scrub                       remove the bytes of erased data from the disk now
  psql [ARG...]               run psql on the site's database

Moving data
  agent pull|push NAME [DIR]  keep an agent's files in a folder, such as a git repository
  import_core_memory FILE     import a Core Memory SQLite file for the people you name

Testing and measuring
  test [ARG...]               run a checkout's tests with pytest
  benchmark_chat              time many chats at once against a scripted model
  benchmark_documents         time adding a PDF, and searching a large library
  benchmark_erasure           time the erasure of a large account
  benchmark_forgetting        time the search for a subject in a long history
  benchmark_import            time a large ChatGPT import, and report its peak memory
  benchmark_recall            measure how much labelled evidence recall finds
  benchmark_recall_speed      time recall over long histories
  benchmark_stand_ins         time the masking of a long prompt
  benchmark_scrub             time a scrub of a large site, and another person's longest wait
  benchmark_uploads           time a bystander's chats during heavy uploads

`help COMMAND` gives a command's options. Django's commands work too: `help --commands` names them all.
"""


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "multimind.settings")
    # As an exception, the signal lets every command stop the private Postgres on its way out.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        _dispatch(sys.argv[1:])
    except OperatorError as error:
        sys.exit(str(error))
    except PermissionError as error:
        sys.exit(f"This user may not use {error.filename}. Run as the user who owns it, or choose another place.")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _dispatch(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]) or arguments == ["help"]:
        print(HELP, end="")
    elif not arguments or arguments[0].startswith("-"):
        _serve(arguments)
    elif arguments[0] == "help" and arguments[1] in COMMANDS:
        COMMANDS[arguments[1]](["--help"])
    elif arguments[0] in COMMANDS:
        COMMANDS[arguments[0]](arguments[1:])
    else:
        from multimind.runtime.django_commands import run_command

        run_command(arguments)


def _serve_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("multimind serve", description="Migrates, then runs the site and its worker.")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens the site to your network")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument("--processes", type=int, default=1, metavar="N", help="web processes (default: %(default)s)")
    parser.add_argument("--only", choices=["web", "worker"], help="run one part, when the other runs elsewhere")
    return parser


def _file_parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"multimind {command}", description=description)
    parser.add_argument("file", type=Path)
    return parser


def _serve(arguments: list[str]) -> None:
    from multimind.runtime.serve import serve

    serve(**vars(PARSERS["serve"].parse_args(arguments)))


def _psql(arguments: list[str]) -> None:
    from multimind.database import server

    with server.available():
        sys.exit(hand_over(server.start_client("psql", *arguments)))


def _test(arguments: list[str]) -> None:
    from multimind.runtime.testing import run_tests

    sys.exit(run_tests(arguments))


def _backup(arguments: list[str]) -> None:
    from multimind.runtime.backups import backup

    backup(PARSERS["backup"].parse_args(arguments).file.absolute())


def _restore(arguments: list[str]) -> None:
    from multimind.runtime.backups import restore

    restore(PARSERS["restore"].parse_args(arguments).file.absolute())


COMMANDS = {"serve": _serve, "psql": _psql, "test": _test, "backup": _backup, "restore": _restore}
# `psql` and `test` hand their arguments on unread.
PARSERS = {
    "serve": _serve_parser(),
    "backup": _file_parser("backup", "Writes the database to a file, even while serving."),
    "restore": _file_parser("restore", "Replaces the database with a backup, then repeats later erasures."),
}
