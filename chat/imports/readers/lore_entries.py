"""One lore entry, from a World Info file or a card. Each setting is obeyed, or named in the entry's `unused`."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from chat.imports.readers.values import Json, array, mapping, text
from identities.agents.lorebooks import MAX_SCAN_DEPTH, Logic, LoreEntry
from identities.lore.activation import is_pattern

_DECORATORS = re.compile(r"\A(?:@@.*(?:\n|\Z))+")  # V3's lines on where and when to insert an entry
_DECORATOR = re.compile(r"@@(@?)(\w+)(.*)")
_SYNTAX = re.compile(r"[\\^$.|?*+()\[\]]|\{\d")
_WITHOUT_EFFECT = [
    "sticky",
    "cooldown",
    "delay",
    "group",
    "delay_until_recursion",
    "vectorized",
    "triggers",
    "ignore_budget",
    "automation_id",
    "match_persona_description",
    "match_character_description",
    "match_character_personality",
    "match_scenario",
    "match_character_depth_prompt",
    "match_creator_notes",
]
_BESIDE_THE_CHARACTER = (None, "", 0, 1, "before_char", "after_char")


def settings_of(entry: Json) -> Json:
    """An entry's fields in snake case. A card keeps under `extensions` what its own standard lacks."""
    extensions = mapping(entry.get("extensions"))
    given = {
        re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name): value
        for name, value in (*extensions.items(), *entry.items())
        if value is not None
    }
    # SillyTavern exports every entry with `use_regex` on and a vague `position`, and reads back neither.
    return given | {"use_regex": False, "position": extensions["position"]} if "position" in extensions else given


def read(given: Json, worded: Callable[[Any], str]) -> LoreEntry:
    """The entry with these settings. `worded` resolves the macros in a text."""

    def keys(value: Any) -> list[str]:
        found = filter(None, map(worded, value.split(",") if isinstance(value, str) else array(value)))
        flags = "" if given.get("case_sensitive") else "i"
        return [
            f"/{key}/{flags}" if given.get("use_regex") and _SYNTAX.search(key) and not is_pattern(key) else key
            for key in found
        ]

    order, content = number(given, "insertion_order", "order", least=-(10**6), most=10**6), text(given.get("content"))
    primary = keys(given.get("keys", given.get("key")))
    # SillyTavern's own default finds whole words only in the Latin alphabet, and Russian books count on that.
    is_usually_whole = not (given.get("use_regex") or re.search("[\u0370-\u0dff]", "".join(primary)))
    entry = LoreEntry(
        title=(text(given.get("comment")) or text(given.get("name")))[:200],
        keys=primary,
        secondary_keys=keys(given.get("secondary_keys", given.get("keysecondary"))) if given.get("selective") else [],
        logic=Logic.values[number(given, "selective_logic", most=len(Logic) - 1) or 0],
        constant=bool(given.get("constant")),
        enabled=given.get("enabled") is not False and not given.get("disable"),
        case_sensitive=bool(given.get("case_sensitive")),
        whole_words=bool(given.get("match_whole_words", is_usually_whole)),
        order=LoreEntry.order if order is None else order,
        scan_depth=number(given, "scan_depth", most=MAX_SCAN_DEPTH),
        brings_others=not given.get("prevent_recursion"),
        brought_by_others=not given.get("exclude_recursion"),
        unused=_unused(given),
        content=worded(_DECORATORS.sub("", content)),
    )
    decorators = _DECORATORS.match(content)
    return _decorated(entry, decorators[0], keys) if decorators else entry


def _unused(given: Json) -> list[str]:
    only_for = mapping(given.get("character_filter"))
    in_use = {name: given.get(name) for name in _WITHOUT_EFFECT} | {
        "probability": given.get("use_probability") and given.get("probability", 100) != 100,
        "position": given.get("position") not in _BESIDE_THE_CHARACTER,
        "character_filter": only_for.get("names") or only_for.get("tags"),
    }
    return [name for name, value in in_use.items() if value]


def _decorated(entry: LoreEntry, lines: str, keys: Callable[[Any], list[str]]) -> LoreEntry:
    """Applies V3's decorators. One with a third `@` counts only where the one before it could not be obeyed."""
    decorators, is_obeyed = _DECORATOR.findall(lines), False
    is_forced = any(name == "activate" for _fallback, name, _value in decorators)
    for is_fallback, name, value in decorators:
        if is_fallback and is_obeyed:
            continue
        is_obeyed = True
        match name:
            case "activate":
                entry = replace(entry, constant=True)
            case "dont_activate":
                entry = replace(entry, enabled=entry.enabled and is_forced)
            case "scan_depth" if (depth := number({name: value}, name, most=MAX_SCAN_DEPTH)) is not None:
                entry = replace(entry, scan_depth=depth)
            case "additional_keys" | "exclude_keys" if not entry.secondary_keys:
                logic = Logic.NONE if name == "exclude_keys" else Logic.ANY
                entry = replace(entry, secondary_keys=keys(value), logic=logic.value)
            case _:
                entry, is_obeyed = replace(entry, unused=[*entry.unused, f"@@{name}"]), False
    return entry


def number(given: Json, *names: str, least: int = 0, most: int) -> int | None:
    for name in names:
        with suppress(TypeError, ValueError, OverflowError, KeyError):
            return min(max(int(given[name]), least), most)
    return None
