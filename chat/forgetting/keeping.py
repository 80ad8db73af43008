"""Forgetting some words of a message, and keeping the rest.

The rest becomes a turn of its own, in the message's place. The old turn is then erased like any other, with its reply
and all that came from it, so nothing has to be trusted to have left the forgotten words out.
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from uuid import UUID, uuid5

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from chat.conversations import branches
from chat.conversations.archiving import queue_archiving
from chat.models import ChatRole, Message
from memory.facts.erasing import facts_hand_on
from memory.index.sentences import SENTENCE_END
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import writing
from multimind.llm.embedders import Span
from multimind.privacy.models import Source

Kept = Mapping[UUID, Sequence[Span]]  # by turn, the stretches of its message that stay

MAX_STRETCHES = 200

_WORD = re.compile(r"[A-Za-z0-9]+|\S")


def message_of(user_id: UUID, turn_id: UUID) -> Message | None:
    return Message.objects.filter(user=user_id, source=turn_id, role=ChatRole.USER).first()


def sentences_of(text: str) -> list[Span]:
    edges = dict.fromkeys([0, *(end.end() for end in SENTENCE_END.finditer(text)), len(text)])
    return [span for span in pairwise(edges) if text[slice(*span)].strip()]


def all_but(text: str, forgotten: Collection[int]) -> list[Span]:
    """The sentences that stay, given the numbers of those that go."""
    return [span for number, span in enumerate(sentences_of(text)) if number not in forgotten]


def stretches_of(user: User, turn_id: UUID, keep: str) -> list[Span]:
    """Where the words to keep stand in the turn's message. Raises `ValidationError` unless they do, in that order."""
    text = message.content if (message := message_of(user.pk, turn_id)) else ""
    words = list(_WORD.finditer(text))
    # With a mark around each word, a search for a run of them is a search for a string.
    marked, wanted = "".join(f"\0{word[0]}\1" for word in words), [f"\0{word}\1" for word in _WORD.findall(keep)]
    starts = [word.start() for word in words] + [len(text)]
    stretches: list[Span] = []
    at = 0
    while wanted:
        count = _longest_run(wanted, marked, at)
        if not count or len(stretches) == MAX_STRETCHES:
            raise ValidationError({"items": _("What is kept must be words of that message, in their order.")})
        run, wanted = "".join(wanted[:count]), wanted[count:]
        at = marked.index(run, at) + len(run)
        last = marked.count("\0", 0, at)
        stretches.append((starts[last - count], starts[last]))
    return stretches


def _longest_run(wanted: list[str], marked: str, at: int) -> int:
    """How many of the first wanted words stand together somewhere after that place."""
    return bisect_left(range(1, len(wanted) + 1), True, key=lambda count: marked.find("".join(wanted[:count]), at) < 0)


def text_of(text: str, stretches: Sequence[Sequence[int]]) -> str:
    joined = "\0".join(text[start:end] for start, end in stretches)
    return re.sub(r"(?<=[A-Za-z0-9.,!?])\0(?=[A-Za-z0-9])", " ", joined).replace("\0", "").strip()


def words_keep(user: User, kept: Kept) -> None:
    """Sets aside what stays of turns that are about to be erased."""
    for turn_id, stretches in kept.items():
        if stretches:
            _words_keep(person_id=user.pk, turn_id=turn_id, stretches=[list(span) for span in stretches])


@contextmanager
def as_if_kept(user: User, kept: Kept) -> Iterator[None]:
    """For a preview: whatever is done inside is rolled back."""
    if not kept:
        yield
        return
    with writing(user.pk), transaction.atomic():
        words_keep(user, kept)
        yield
        transaction.set_rollback(True)


@lasting("words_kept")
def _words_keep(*, person_id: UUID, turn_id: UUID, stretches: list[list[int]]) -> None:
    """The new ids follow from the old, so that the ledger's later lines find the same rows after a restore."""
    if not (old := message_of(person_id, turn_id)):
        return
    conversation, marks = old.conversation, ("user_id", "agent_id", "exclusion", "kept_local", "created_at")
    branches.hold(conversation)
    source = Source.objects.create(
        id=uuid5(old.source_id, "kept"), **{name: getattr(old.source, name) for name in marks}
    )
    same = ("conversation", "parent_id", "position", "current", "left_at", "user", "role", "versions", "created_at")
    fields = {name: getattr(old, name) for name in same} | {"content": text_of(old.content, stretches)}
    Message.objects.filter(pk=old.pk).update(current=False)
    new = Message.objects.create(id=uuid5(old.pk, "kept"), source=source, **fields)
    Message.objects.filter(pk=old.pk).update(parent=new)
    facts_hand_on(old.source_id, old.content, source.pk, new.content)
    queue_archiving(old.user_id, conversation, [source.pk])
