"""Lore books: SillyTavern's World Info files, and the books in character cards."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from unicodedata import normalize

from chat.imports.files import File
from chat.imports.readers import lore_entries, macros
from chat.imports.readers.lore_entries import number
from chat.imports.readers.values import Json, broken, mapping, objects, text
from chat.imports.records import AgentRecord, FileRecord, Record, Skipped, SkipReason
from identities.agents import lorebooks, paths
from identities.agents.lorebooks import Book, LoreEntry, Settings
from identities.lore import activation
from multimind.text import excerpt

_NOT_IN_A_NAME = re.compile(r"[^\w ()+-]+")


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
    given = [lore_entries.settings_of(entry) for entry in _entries(book)]
    entries = [entry for each in given if (entry := lore_entries.read(each, worded)).content]
    if not entries:
        return
    settings = Settings(
        scan_depth=number(book, "scan_depth", most=lorebooks.MAX_SCAN_DEPTH) or Settings.scan_depth,
        budget=number(book, "token_budget", most=lorebooks.MAX_BUDGET) or _budget_for(entries),
        recursive=book.get("recursive_scanning") is True,
    )
    name = normalize("NFC", text(book.get("name")) or name)  # a Mac writes accents apart from their letters
    stem = _NOT_IN_A_NAME.sub(" ", name)[:80].lstrip(" ()+-").strip() or "book"
    yield FileRecord(agent, paths.lore_path(" ".join(stem.split())), lorebooks.render(Book(settings, entries)))

    unused = {name for entry in entries for name in entry.unused}
    if len({number(each, "priority", most=10**6) for each in given} - {None}) > 1:
        unused.add("priority")
    yield from (Skipped(SkipReason.SETTINGS, f"lore: {name}") for name in sorted(unused))
    yield from (Skipped(SkipReason.PATTERN, key) for entry in entries for key in activation.dead_patterns(entry))
    for entry in (entries[at] for at in activation.too_large(Book(settings, entries))):
        yield Skipped(SkipReason.OVER_BUDGET, entry.title or excerpt(entry.content, [], 40))


def _budget_for(entries: list[LoreEntry]) -> int:
    """The budget of a book that names none: the usual one, or enough for its constant entries and any one other."""
    sizes = [(entry.constant, activation.entry_tokens(entry)) for entry in entries if entry.enabled]
    standing = sum(size for is_constant, size in sizes if is_constant)
    largest = max((size for is_constant, size in sizes if not is_constant), default=0)
    return min(max(Settings.budget, standing + largest), lorebooks.MAX_BUDGET)


def _book(item: Any) -> Json:
    return mapping(mapping(item).get("data")) or mapping(item)


def _entries(book: Json) -> list[Json]:
    entries = book.get("entries")
    return objects(list(entries.values()) if isinstance(entries, dict) else entries)
