"""Reading a call's arguments, as models really write them."""

import json
import math
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from multimind.text import storable

MAX_CHARACTERS = 300_000


def parsed(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the schema names, once they have passed it."""
    given = _object_in(text)
    arguments = {
        name: _as_type(wanted.get("type"), given[name])
        for name, wanted in schema["properties"].items()
        if given.get(name) is not None
    }
    if error := best_match(Draft202012Validator(schema).iter_errors(arguments)):
        # The library's own message quotes the value, which must not be stored with the failure.
        name = error.path[0] if error.path else next(name for name in schema["required"] if name not in arguments)
        message = _("The argument “%(name)s” must be a JSON %(kind)s.")
        raise ValidationError(message % {"name": name, "kind": schema["properties"][name].get("type")})
    return arguments


def for_server(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    """All the arguments, mended but not checked: a stranger's schema can hold addresses to fetch, or slow patterns."""
    properties = schema["properties"] if isinstance(schema["properties"], dict) else {}
    kinds = {name: wanted.get("type") for name, wanted in properties.items() if isinstance(wanted, dict)}
    return {
        name: _as_type(kinds[name], value) if isinstance(kinds.get(name), str) else value
        for name, value in _object_in(text).items()
    }


def _object_in(text: str) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise ValidationError(_("The arguments are too long."))
    given = _as_type("object", _as_type("object", text or "{}"))  # some models encode the whole twice
    if not isinstance(given, dict):
        raise ValidationError(_("The arguments are not a JSON object."))
    return given


def _as_type(kind: str | None, value: Any) -> Any:
    """Mends the two usual slips: a number for a string, and JSON inside a string for anything else."""
    if kind == "string":
        return json.dumps(value) if isinstance(value, int | float) else value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return storable_json(json.loads(value, strict=False, parse_constant=str, parse_float=_finite))
    return value


def _finite(number: str) -> float | str:
    return float(number) if math.isfinite(float(number)) else number


def storable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): storable_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return storable(value) if isinstance(value, str) else value
