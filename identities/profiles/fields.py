"""Profile fields: the well-known names, and turning what people send into flat text."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from multimind.text import one_line, storable

MAX_FIELDS = 200
MAX_NAME = 100
MAX_VALUE = 10_000
MAX_TOTAL = 200_000
MAX_DEPTH = 10

WELL_KNOWN = {
    "name": pgettext_lazy("profile field", "Name"),
    "address_as": gettext_lazy("How to address me"),
    "pronouns": gettext_lazy("Pronouns"),
    "age": gettext_lazy("Age"),
    "gender": gettext_lazy("Gender"),
    "occupation": gettext_lazy("Occupation"),
    "timezone": gettext_lazy("Time zone"),
    "description": gettext_lazy("Description"),
    "notes": pgettext_lazy("profile field", "Notes"),
    "background": gettext_lazy("Background"),
}
BASIC = ("name", "age", "gender", "occupation", "description")  # those that a form always offers

# How files and models write the well-known names. The first is ours in English, the second in Chinese.
SPELLINGS = {
    "name": ("Name", "姓名", "名字"),
    "address_as": ("What to call them", "称呼", "Preferred address", "How to address me", "Address as"),
    "pronouns": ("Pronouns", "代词"),
    "age": ("Age", "年龄"),
    "gender": ("Gender", "性别"),
    "occupation": ("Occupation", "职业"),
    "timezone": ("Timezone", "时区", "Time zone"),
    "description": ("Description", "描述", "简介"),
    "notes": ("Notes", "备注"),
    "background": ("Background", "背景", "Context"),
}
_BY_SPELLING = {label.casefold(): name for name, labels in SPELLINGS.items() for label in labels}


def label_of(name: str) -> str:
    return str(WELL_KNOWN.get(name, name))


def canonical(label: str) -> str:
    """The well-known name that a label stands for, or the label itself."""
    return _BY_SPELLING.get(label.strip().casefold(), label.strip())


def flatten(fields: Mapping[str, Any], *, keep_empty: bool = False) -> dict[str, str]:
    """Names and text, in order. A name that two groups share is told apart by its group's."""
    flat: dict[str, str] = {}
    for group, name, text in _leaves(fields, "", 0):
        if not (text or keep_empty):
            continue
        if not name:
            raise _refusal(_("Every field needs a name."))
        if flat.get(name, text) != text and group:
            name = f"{group} {name}"
        flat[name] = f"{flat[name]}, {text}" if flat.get(name, text) != text else text
        if len(flat) > MAX_FIELDS:
            break
    check_limits(flat)
    return flat


def _leaves(group: Mapping[str, Any], group_name: str, depth: int) -> Iterator[tuple[str, str, str]]:
    for key, value in group.items():
        name = one_line(str(key))
        members = list(_members(value, depth))
        if not any(isinstance(member, Mapping) for member in members) or any(map(_text, members)):
            yield group_name, name, ", ".join(filter(None, map(_text, members)))
        for member in members:
            if isinstance(member, Mapping):
                yield from _leaves(member, name, depth + 1)


def _members(value: Any, depth: int) -> Iterator[Any]:
    if depth > MAX_DEPTH:
        raise _refusal(_("Fields can be nested at most %(limit)d deep.") % {"limit": MAX_DEPTH})
    if isinstance(value, list | tuple):
        for item in value:
            yield from _members(item, depth + 1)
    else:
        yield value


def _text(value: Any) -> str:
    if value is None or isinstance(value, Mapping):
        return ""
    return json.dumps(value) if isinstance(value, bool) else storable(str(value)).strip()


def check_limits(fields: Mapping[str, str]) -> None:
    if len(fields) > MAX_FIELDS:
        raise _refusal(_("A profile holds at most %(limit)d fields.") % {"limit": MAX_FIELDS})
    for name, text in fields.items():
        if len(name) > MAX_NAME:
            raise _refusal(_("A field's name can have at most %(limit)d characters.") % {"limit": MAX_NAME})
        if len(text) > MAX_VALUE:
            message = _("“%(field)s” is longer than %(limit)d characters.")
            raise _refusal(message % {"field": label_of(name), "limit": MAX_VALUE})
    if sum(map(len, fields.values())) > MAX_TOTAL:
        raise _refusal(_("A profile holds at most %(limit)d characters in all.") % {"limit": MAX_TOTAL})


def _refusal(message: str) -> ValidationError:
    return ValidationError({"fields": message})
