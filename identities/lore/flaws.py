"""What a book's budget holds, and what keeps an entry from working."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from identities.agents.lorebooks import Book, LoreEntry
from identities.budget import fitting
from identities.lore.activation import compiled, is_pattern
from multimind.text import count_tokens, listed

FENCE_TOKENS = 16


def entry_tokens(entry: LoreEntry) -> int:
    """What an entry takes of its book's budget."""
    return count_tokens(entry.content) + FENCE_TOKENS


def within_budget(entries: Sequence[LoreEntry], places: Sequence[int], budget: int) -> list[int]:
    """Those of the places whose entries fit, the highest order first."""
    ranked = sorted(places, key=lambda at: (entries[at].order, at), reverse=True)
    return fitting(ranked, lambda at: entry_tokens(entries[at]), budget)


def constants_of(book: Book) -> tuple[list[int], int]:
    """The places of the constant entries that fit, and the budget that they leave for the others."""
    wanted = [at for at, entry in enumerate(book.entries) if entry.enabled and entry.constant]
    kept = within_budget(book.entries, wanted, book.settings.budget)
    return kept, book.settings.budget - sum(entry_tokens(book.entries[at]) for at in kept)


def too_large(book: Book) -> list[int]:
    """The places of the entries that the budget never has room for."""
    kept, spare = constants_of(book)
    return [
        at
        for at, entry in enumerate(book.entries)
        if entry.enabled and (at not in kept if entry.constant else entry_tokens(entry) > spare)
    ]


def dead_patterns(entry: LoreEntry) -> list[str]:
    return [key for key in (*entry.keys, *entry.secondary_keys) if is_pattern(key) and not compiled(key)]


def warnings_of(book: Book) -> list[list[str]]:
    """The sentences to show beside each entry."""
    unsent = set(too_large(book))
    return [list(_warnings(entry, at in unsent)) for at, entry in enumerate(book.entries)]


def _warnings(entry: LoreEntry, is_unsent: bool) -> Iterator[str]:
    if is_unsent:
        yield _("Never sent: the book's budget has no room for its %(tokens)d tokens.") % {
            "tokens": entry_tokens(entry)
        }
    for key in dead_patterns(entry):
        yield _("%(key)s never matches: it is malformed, or needs lookaround or a backreference.") % {"key": key}
    if entry.unused:
        yield _("Imported with settings that have no effect here: %(names)s.") % {"names": listed(entry.unused)}
