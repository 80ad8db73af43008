"""Reads the operator's MCP commands, from a file in the `mcpServers` form that desktop assistants use."""

import json
from pathlib import Path
from typing import Any

from multimind.system import environment as env
from multimind.system.output import OperatorError

MAX_NAME_LENGTH = 100


def read(variable: str) -> dict[str, dict[str, Any]]:
    """The commands by name. The file may hold secrets, so no error quotes it."""
    if not (path := env.text(variable)):
        return {}
    try:
        commands = dict(json.loads(Path(path).expanduser().read_bytes())["mcpServers"])
    except (OSError, ValueError, KeyError, TypeError):
        raise OperatorError(f'{variable} must name a JSON file that holds {{"mcpServers": {{…}}}}.') from None
    for name, entry in commands.items():
        if not (0 < len(name) <= MAX_NAME_LENGTH and _is_command(entry)):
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
