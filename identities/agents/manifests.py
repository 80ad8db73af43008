"""A capability's manifest: `capabilities/NAME/manifest.yaml`, or the same as JSON."""

import re
from dataclasses import dataclass
from typing import Any

import yaml
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

MAX_CHARACTERS = 10_000
ENVIRONMENTS = ("sandbox", "python")
LIFECYCLES = ("one_shot", "one-shot", "oneshot", "on_demand")
NOT_OFFERED = ("network", "filesystem", "mounts", "secrets", "env", "dependencies", "requirements", "permissions")

_PATH = re.compile(r"capabilities/[^/]+/manifest\.(?:ya?ml|json)")


@dataclass(frozen=True)
class Manifest:
    description: str
    inputs: dict[str, str]  # each name, and what it is for
    entry: str


def is_manifest(path: str) -> bool:
    return bool(_PATH.fullmatch(path))


def parse(content: str) -> Manifest:
    fields = _mapping(content)
    description, inputs, entry = fields.get("description"), fields.get("inputs") or {}, fields.get("entry") or "main.py"
    if not (isinstance(description, str) and description.strip()):
        raise _refusal(_("The manifest needs a “description” that tells the agent what the code does."))
    if isinstance(inputs, list) and all(isinstance(name, str) for name in inputs):
        inputs = dict.fromkeys(inputs, "")
    if not (isinstance(inputs, dict) and all(isinstance(name, str) and name.isidentifier() for name in inputs)):
        raise _refusal(_("The manifest's “inputs” must map Python names to what they are for."))
    if _word(fields.get("environment"), ENVIRONMENTS[0]) not in ENVIRONMENTS:
        raise _refusal(_("This site offers one “environment”: sandbox, which runs Python with no network or files."))
    if _word(fields.get("lifecycle"), LIFECYCLES[0]) not in LIFECYCLES:
        raise _refusal(_("This site offers one “lifecycle”: one_shot. Nothing keeps running between calls."))
    for name in NOT_OFFERED:
        if fields.get(name):
            raise _refusal(_("The manifest asks for “%(name)s”, which the sandbox does not offer.") % {"name": name})
    if not (isinstance(entry, str) and entry.endswith(".py")):
        raise _refusal(_("The manifest's “entry” must name a Python file in the same folder."))
    return Manifest(description.strip(), {name: _purpose(about) for name, about in inputs.items()}, entry)


def _mapping(content: str) -> dict[str, Any]:
    if len(content) > MAX_CHARACTERS:
        raise _refusal(_("A manifest holds at most %(limit)d characters.") % {"limit": MAX_CHARACTERS})
    try:
        fields = yaml.safe_load(content.expandtabs(2))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise _refusal(_("The manifest is not valid YAML or JSON, near line %(line)d.") % {"line": line}) from None
    if not isinstance(fields, dict):
        raise _refusal(_("The manifest must be a set of names and values, such as “description: …”."))
    return fields


def _word(value: Any, default: str) -> str:
    return value.lower() if isinstance(value, str) else default if value is None else ""


def _purpose(about: Any) -> str:
    about = about.get("description") or about.get("type") if isinstance(about, dict) else about
    return about if isinstance(about, str) else ""


def _refusal(message: str) -> ValidationError:
    return ValidationError({"content": message})
