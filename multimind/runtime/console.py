"""Talking to whoever runs the site, in the terminal."""

import sys


class OperatorError(Exception):
    """Something that the operator must mend. The message is one line: what is wrong, and what to do."""


def say(line: str) -> None:
    """Progress goes to stderr, because stdout may be a command's answer."""
    print(line, file=sys.stderr, flush=True)


def last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2].strip()
