"""Talking to whoever runs the site, in the terminal."""

import signal
import subprocess
import sys


class OperatorError(Exception):
    """Something that the operator must mend. The message is one line: what is wrong, and what to do."""


def say(line: str) -> None:
    """Prints progress to stderr, because stdout may be a command's answer."""
    print(line, file=sys.stderr, flush=True)


def hand_over(process: subprocess.Popen) -> int:
    """Waits for a program that has the terminal. Ctrl-C is its own to handle, and SIGTERM is passed on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda number, frame: process.terminate())
    return process.wait()


def first_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().partition("\n")[0]
