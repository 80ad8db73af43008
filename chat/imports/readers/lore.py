"""Lore books: SillyTavern's World Info files, and the books in character cards."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from chat.imports.files import File
from chat.imports.readers import macros
from chat.imports.readers.values import Json, array, broken, mapping, objects, text
from chat.imports.records import AgentRecord, FileRecord, Record, Skipped, SkipReason
from identities.agents import lorebooks, paths
from identities.agents.lorebooks import MAX_SCAN_DEPTH, Book, Logic, LoreEntry, Settings
from identities.lore import flaws
from identities.lore.activation import is_pattern
from multimind.text import excerpt

_NOT_IN_A_NAME = re.compile(r"[^\w ()+-]+")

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


def claims(item: Any) -> bool:
    return any("content" in entry and entry.keys() & {"key", "keys"} for entry in _entries(_book(item)))


def read(items: Iterable[Any], file: File) -> Iterator[Record]:
    for place, item in enumerate(items, 1):
        if claims(item):
            yield from _read(_book(item), file.stem)
        else:
            yield broken(file.name, place)


def _read(book: Json, fallback_name: str) -> Iterator[Record]:
    name = text(book.get("name")) or fallback_name
    lost: set[str] = set()
    agent = AgentRecord(name, found_by="choice")
    yield from book_records(agent, book, name, lambda value: macros.resolved(text(value), lost))
    yield from (Skipped(SkipReason.MACRO, macro) for macro in sorted(lost))


def book_records(agent: AgentRecord, book: Json, name: str, worded: Callable[[Any], str]) -> Iterator[Record]:
    """The book as one of the agent's files. `worded` resolves the macros in a text."""
    given = [settings_of(entry) for entry in _entries(book)]
    entries = [entry for each in given if (entry := entry_of(each, worded)).content]
    if not entries:
        return
    settings = Settings(
        scan_depth=_number(book, "scan_depth", most=lorebooks.MAX_SCAN_DEPTH) or Settings.scan_depth,
        budget=_number(book, "token_budget", most=lorebooks.MAX_BUDGET) or _budget_for(entries),
        recursive=book.get("recursive_scanning") is True,
    )
    name = normalize("NFC", text(book.get("name")) or name)  # a Mac writes accents apart from their letters
    stem = _NOT_IN_A_NAME.sub(" ", name)[:80].lstrip(" ()+-").strip() or "book"
    yield FileRecord(agent, paths.lore_path(" ".join(stem.split())), lorebooks.render(Book(settings, entries)))

    unused = {name for entry in entries for name in entry.unused}
    if len({_number(each, "priority", most=10**6) for each in given} - {None}) > 1:
        unused.add("priority")
    yield from (Skipped(SkipReason.SETTINGS, f"lore: {name}") for name in sorted(unused))
    yield from (Skipped(SkipReason.PATTERN, key) for entry in entries for key in flaws.dead_patterns(entry))
    for entry in (entries[at] for at in flaws.too_large(Book(settings, entries))):
        yield Skipped(SkipReason.OVER_BUDGET, entry.title or excerpt(entry.content, [], 40))


def _budget_for(entries: list[LoreEntry]) -> int:
    """The budget of a book that names none: the usual one, or enough for its constant entries and any one other."""
    sizes = [(entry.constant, flaws.entry_tokens(entry)) for entry in entries if entry.enabled]
    standing = sum(size for is_constant, size in sizes if is_constant)
    largest = max((size for is_constant, size in sizes if not is_constant), default=0)
    return min(max(Settings.budget, standing + largest), lorebooks.MAX_BUDGET)


def _book(item: Any) -> Json:
    return mapping(mapping(item).get("data")) or mapping(item)


def _entries(book: Json) -> list[Json]:
    entries = book.get("entries")
    return objects(list(entries.values()) if isinstance(entries, dict) else entries)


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


def entry_of(given: Json, worded: Callable[[Any], str]) -> LoreEntry:
    """The entry with these settings. Each is obeyed, or named in its `unused`."""

    def keys(value: Any) -> list[str]:
        found = filter(None, map(worded, value.split(",") if isinstance(value, str) else array(value)))
        flags = "" if given.get("case_sensitive") else "i"
        return [
            f"/{key}/{flags}" if given.get("use_regex") and _SYNTAX.search(key) and not is_pattern(key) else key
            for key in found
        ]

    order, content = _number(given, "insertion_order", "order", least=-(10**6), most=10**6), text(given.get("content"))
    primary = keys(given.get("keys", given.get("key")))
    # SillyTavern's own default finds whole words only in the Latin alphabet, and Russian books count on that.
    is_usually_whole = not (given.get("use_regex") or re.search("[\u0370-\u0dff]", "".join(primary)))
    entry = LoreEntry(
        title=(text(given.get("comment")) or text(given.get("name")))[:200],
        keys=primary,
        secondary_keys=keys(given.get("secondary_keys", given.get("keysecondary"))) if given.get("selective") else [],
        logic=Logic.values[_number(given, "selective_logic", most=len(Logic) - 1) or 0],
        constant=bool(given.get("constant")),
        enabled=given.get("enabled") is not False and not given.get("disable"),
        case_sensitive=bool(given.get("case_sensitive")),
        whole_words=bool(given.get("match_whole_words", is_usually_whole)),
        order=LoreEntry.order if order is None else order,
        scan_depth=_number(given, "scan_depth", most=MAX_SCAN_DEPTH),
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
            case "scan_depth" if (depth := _number({name: value}, name, most=MAX_SCAN_DEPTH)) is not None:
                entry = replace(entry, scan_depth=depth)
            case "additional_keys" | "exclude_keys" if not entry.secondary_keys:
                logic = Logic.NONE if name == "exclude_keys" else Logic.ANY
                entry = replace(entry, secondary_keys=keys(value), logic=logic.value)
            case _:
                entry, is_obeyed = replace(entry, unused=[*entry.unused, f"@@{name}"]), False
    return entry


def _number(given: Json, *names: str, least: int = 0, most: int) -> int | None:
    for name in names:
        with suppress(TypeError, ValueError, OverflowError, KeyError):
            return min(max(int(given[name]), least), most)
    return None
