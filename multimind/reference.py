"""The API's OpenAPI schema, and the page that presents it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import translation
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

from multimind.accounts.people import shareable

MAX_NESTING = 3

Schema = dict[str, Any]


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    required: bool
    description: str


@cache
def document() -> Schema:
    with translation.override("en"):
        return SchemaGenerator().get_schema(request=None, public=True)


@login_not_required
@require_safe
def schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(document())


def page(request: HttpRequest) -> HttpResponse:
    groups: dict[str, list[Schema]] = {}
    for path, methods in document()["paths"].items():
        for method, operation in methods.items():
            groups.setdefault(operation["tags"][0], []).append(_operation(method, path, operation))
    ordered = sorted(groups.items(), key=lambda group: (group[0] == "admin", group[0]))
    return render(request, "reference.html", {"groups": ordered, "site": shareable(request, "/").rstrip("/")})


def _operation(method: str, path: str, operation: Schema) -> Schema:
    return {
        "method": method.upper(),
        "path": path,
        "description": operation.get("description") or operation.get("summary", ""),
        "parameters": [
            Field(each["name"], _type(each["schema"]), each.get("required", False), each.get("description", ""))
            for each in operation.get("parameters", [])
            if each["in"] == "query"
        ],
        "body": _content(operation.get("requestBody", {})),
        "answers": [
            {"status": f"{code} {HTTPStatus(int(code)).phrase}" if code.isdigit() else code, **_content(answer)}
            for code, answer in operation["responses"].items()
        ],
    }


def _content(message: Schema) -> Schema:
    content = message.get("content", {})
    fields = [field for each in list(content.values())[:1] for field in _fields(each.get("schema", {}))]
    return {"media_types": list(content), "fields": fields}


def _resolve(schema: Schema) -> Schema:
    if "$ref" in schema:
        return document()["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    if parts := schema.get("allOf") or schema.get("oneOf"):
        return _resolve(parts[0]) | schema
    return schema


def _type(schema: Schema) -> str:
    schema = _resolve(schema)
    if "enum" in schema:
        name = " | ".join(map(str, schema["enum"]))
    elif schema.get("type") == "array":
        name = f"[{_type(schema.get('items', {}))}]"
    else:
        name = schema.get("format") or schema.get("type", "any")
    return f"{name} | null" if schema.get("nullable") else name


def _fields(schema: Schema, prefix: str = "") -> Iterator[Field]:
    """An object's fields, with nested ones under dotted names."""
    schema = _resolve(_resolve(schema).get("items", schema))
    for name, field in schema.get("properties", {}).items():
        # An enumeration's description only lists its values again.
        description = "" if "enum" in _resolve(field) else field.get("description", "")
        yield Field(prefix + name, _type(field), name in schema.get("required", []), description)
        if prefix.count(".") < MAX_NESTING:
            yield from _fields(field, f"{prefix}{name}.")
