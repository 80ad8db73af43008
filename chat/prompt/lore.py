"""Lore in the prompt. Constant entries stand in its start, and the others come with the message that calls for them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from chat.prompt import parts
from chat.prompt.build import Materials
from chat.prompt.parts import Part
from identities.agents import paths
from identities.agents.lorebooks import MAX_ENTRIES, MAX_PATTERNS, MAX_SCAN_DEPTH, Book, LoreEntry, Settings, read_line
from identities.budget import fitting
from identities.lore.activation import triggered, with_keys
from identities.lore.flaws import constants_of, within_budget
from identities.models import AgentFile
from multimind.versions.models import Entry

LORE_SHARE = 0.2  # of the prompt's room, for the entries that keys bring in

ReadLine = tuple[Entry, Settings | LoreEntry | None]


def with_lore(materials: Materials, files: Sequence[AgentFile], room: int) -> Materials:
    """Adds the entries of each book that its budget holds, and keeps the same room for them on every turn."""
    if not (books := [file for file in files if file.path.startswith(paths.LORE)]):
        return materials
    names = parts.names(materials.agent_name, materials.profile.entries)
    opening = next((text.text for path, text in materials.files if paths.greeting_number(path)), materials.greeting)
    said = [opening, *(line.words for line in [*materials.history[-MAX_SCAN_DEPTH:], materials.newest])]
    read = [_from_book(book, list(filter(None, said)), names) for book in _within_limits(books)]
    standing = [part for constant, _called, _spare in read for part in constant]
    called = [part for _constant, keyed, _spare in read for part in keyed]
    allowance = min(sum(spare for _constant, _called, spare in read), int(room * LORE_SHARE))
    return replace(
        materials,
        standing=[*materials.standing, *standing],
        references=[*materials.references, *fitting(called, lambda part: part.tokens, allowance)[::-1]],
        reference_room=materials.reference_room + allowance,
    )


def _within_limits(books: Sequence[AgentFile]) -> Iterator[list[ReadLine]]:
    """Each book's lines, up to the agent's limits. Only books of earlier releases, or of an export, can pass those."""
    entries = patterns = 0
    for book in books:
        read: list[ReadLine] = []
        for line in book.current.entries:
            if isinstance(each := read_line(line.text), LoreEntry):
                entries, patterns = entries + 1, patterns + each.pattern_count
                if entries > MAX_ENTRIES:
                    break
                if each.pattern_count and patterns > MAX_PATTERNS:
                    continue
            read.append((line, each))
        yield read


def _from_book(read: list[ReadLine], said: list[str], names: Mapping[str, str]) -> tuple[list[Part], list[Part], int]:
    """The constant entries in order; those called for, highest order first; and the budget that the latter have."""
    settings = next((each for _line, each in read if isinstance(each, Settings)), Settings())
    lines = [line for line, each in read if isinstance(each, LoreEntry)]
    entries = [each for _line, each in read if isinstance(each, LoreEntry)]
    constant, spare = constants_of(Book(settings, entries))
    keyed = [with_keys(entry, partial(parts.expand, names=names)) for entry in entries]
    called = within_budget(entries, triggered(settings, keyed, said), spare)

    def worded(places: list[int]) -> list[Part]:
        return [parts.lore(lines[at], entries[at], names) for at in places]

    return worded(constant[::-1]), worded(called), spare
