"""Reads environment variables by type. A malformed value is refused in one line that names the variable."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from multimind.system.output import OperatorError

MAX_COMMAND_NAME_LENGTH = 100


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def secret(name: str) -> str:
    """The variable's value, or the content of the file that `NAME_FILE` points at."""
    file = text(f"{name}_FILE")
    if not file:
        return text(name)
    if text(name):
        raise OperatorError(f"{name} and {name}_FILE are both set. Unset one of them.")
    try:
        return Path(file).read_text("utf-8").strip()
    except (OSError, UnicodeError):
        raise OperatorError(f"{name}_FILE must name a text file that this user can read, not {file!r}.") from None


def choice(name: str, *choices: str) -> str:
    """One of the choices, of which the first is the default."""
    value = text(name, choices[0]).lower()
    if value not in choices:
        raise OperatorError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def flag(name: str, *, default: bool = False) -> bool:
    return choice(name, "0", "1", "false", "true", "no", "yes") in ("1", "true", "yes") if text(name) else default


def number(name: str, default: int, *, least: int) -> int:
    if not (value := text(name)):
        return default
    if not value.isdecimal() or int(value) < least:
        raise OperatorError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def words(name: str, default: str = "") -> list[str]:
    return text(name, default).replace(",", " ").split()


def folder(name: str, default: str) -> Path:
    path = Path(text(name, default)).expanduser().resolve()
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises where the parent cannot be entered)
        raise OperatorError(f"{name} must name a directory, but {path} is a file.")
    return path


def url(name: str, *schemes: str, example: str, needs_host: bool = True) -> str:
    """An address, which may hold a password: it is read as a secret and never quoted in an error."""
    value = secret(name)
    try:
        parts = urlsplit(value)
        is_sound = parts.scheme in schemes and parts.port != 0 and bool(parts.hostname or not needs_host)
    except ValueError:
        is_sound = False
    if value and not is_sound:
        raise OperatorError(f"{name} must be an address such as {example}.")
    return value


def origin(name: str) -> str:
    """A web address with nothing after the host and port."""
    value = url(name, "https", "http", example="https://minds.example.org").rstrip("/")
    parts = urlsplit(value)
    if parts.path or parts.query or parts.fragment or parts.username:
        raise OperatorError(f"{name} must hold only a scheme, a host and a port, such as https://minds.example.org.")
    return value.lower()


def tool_commands(variable: str) -> dict[str, dict[str, Any]]:
    """MCP commands by name, from a file in the `mcpServers` form. It may hold secrets, so no error quotes it."""
    if not (path := text(variable)):
        return {}
    try:
        commands = dict(json.loads(Path(path).expanduser().read_bytes())["mcpServers"])
    except (OSError, ValueError, KeyError, TypeError):
        raise OperatorError(f'{variable} must name a JSON file that holds {{"mcpServers": {{…}}}}.') from None
    for name, entry in commands.items():
        if not (0 < len(name) <= MAX_COMMAND_NAME_LENGTH and _is_command(entry)):
            raise OperatorError(
                f"In {variable}, {name!r} needs a command, and may have a list of args and an object of env, all as "
                "text. Add a server that has an address in the console instead."
            )
    return commands


def _is_command(entry: Any) -> bool:
    match isinstance(entry, dict) and {"args": [], "env": {}, "cwd": "", "tokenVariable": ""} | entry:
        case {"command": str(), "args": list(args), "env": dict(names), "cwd": str(), "tokenVariable": str()}:
            return all(isinstance(value, str) for value in [*args, *names.values()])
    return False
