"""Made-up people, histories and files on this site. Their words have the frequencies of real text."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import product
from uuid import uuid4

import numpy as np
from django.db import connection, transaction
from django.utils import timezone
from pgvector import HalfVector
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, NameObject, read_object

from identities.models import Agent
from memory.events import catalogue
from memory.events.archive import FinishedTurn, turns_archive
from memory.index.sentences import sentences
from memory.index.vectors import sketch
from memory.models import Chunk, Event, EventIndex
from multimind.accounts.models import User
from multimind.llm import embedders
from multimind.llm.embedders.base import unit
from multimind.privacy.erasure import erase
from multimind.privacy.models import Level, Source
from multimind.privacy.scopes import Scope

BATCH = 1000
TURNS_PER_CONVERSATION = 20
SAID_WORDS, SAID_SENTENCES = 10, 2
REPLIED_WORDS = 30

_SYLLABLES = ["".join(letters) for letters in product("bdfgkmnprt", "aio")]
_WORDS = np.array(["".join(syllables) for syllables in product(_SYLLABLES, repeat=3)])
_SHARES = 1 / (np.arange(len(_WORDS)) + 30)  # Zipf's law, without the stop words at its head
_LADDER = np.cumsum(_SHARES / _SHARES.sum())

_FONTS = b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"


@contextmanager
def newcomer(agent_name: str = "Benchmark") -> Iterator[tuple[User, Agent]]:
    """A person who cannot sign in, and their agent. Both are erased afterwards."""
    user = User.objects.create_user(f"benchmark-{uuid4().hex[:12]}")
    try:
        yield user, Agent.objects.create(owner=user, name=agent_name)
    finally:
        for left in User.objects.filter(pk=user.pk):
            erase(Scope(left, Level.ACCOUNT))


def sentence(random: np.random.Generator, words: int) -> str:
    return " ".join(_WORDS.take(np.searchsorted(_LADDER, random.random(words)), mode="clip"))


def history_grow(user: User, agent: Agent, total: int, random: np.random.Generator, chunks: int = 1) -> None:
    """Archives turns until there are `total`, each with its sentences' vectors, `chunks` more, and a reply to match.

    The vectors are random, in place of hours of embedding.
    """
    for start in range(Event.objects.of(user, agent).count(), total, BATCH):
        # In one transaction, so that a running worker never finds these turns wanting vectors or insights.
        with transaction.atomic():
            turns = _turns(range(start, min(start + BATCH, total)), random, REPLIED_WORDS * chunks)
            Source.objects.bulk_create(Source(pk=turn.source_id, user=user, agent_id=agent.pk) for turn in turns)
            turns_archive(user=user, agent=agent, turns=turns)
            _embed_at_random(EventIndex.objects.get(user=user, agent=agent), start, random, chunks)


def _embed_at_random(index: EventIndex, first_slot: int, random: np.random.Generator, chunks: int) -> None:
    embedder, events = embedders.current(), index.events.filter(slot__gte=first_slot)
    slots, width = dict(events.values_list("pk", "slot")), len(embedder.embed_query("How wide?"))
    pieces = [(id, slot, min(n, Chunk.Side.REPLIED.value), (0, 0)) for id, slot in slots.items() for n in range(chunks)]
    for id, said in events.values_list("pk", "said"):
        pieces += [(id, slots[id], Chunk.Side.SENTENCE.value, span) for span in sentences(said)]
    columns = 'event_id, index_id, slot, embedder, start, "end", side, vector, sketch'
    with (
        connection.cursor() as cursor,
        cursor.copy(f"COPY memory_chunk ({columns}) FROM STDIN (FORMAT BINARY)") as copy,
    ):
        copy.set_types(["uuid", "int8", "int4", "int4", "int4", "int4", "int2", "bytea", "bytea"])
        for id, slot, side, span in pieces:
            vector = unit(random.normal(size=width))
            packed = HalfVector(vector).to_binary(), sketch(slot, side, vector)
            copy.write_row((id, index.pk, slot, embedder.key, *span, side, *packed))
    events.update(embedder=embedder.key, analysed=True)
    catalogue.refresh(index.pk, slots.values(), embedder.key)


def _turns(numbers: range, random: np.random.Generator, replied_words: int) -> list[FinishedTurn]:
    turns: list[FinishedTurn] = []
    now = timezone.now()
    for number in numbers:
        previous = turns[-1] if turns and number % TURNS_PER_CONVERSATION else None
        conversation_id, previous_id = (previous.conversation_id, previous.source_id) if previous else (uuid4(), None)
        said = ". ".join(sentence(random, SAID_WORDS // SAID_SENTENCES) for _sentence in range(SAID_SENTENCES))
        replied = sentence(random, replied_words)
        at = now - timedelta(minutes=10 * number)
        turns.append(FinishedTurn(uuid4(), conversation_id, at, said, replied, [uuid4(), uuid4()], previous_id))
    return turns


def vacuum() -> None:
    """Does what autovacuum would have done while the made-up data grew."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def pdf_of(pages: Iterable[Iterable[str]]) -> bytes:
    """A PDF with these lines on each page."""
    writer = PdfWriter()
    for lines in pages:
        shown = " ".join(f"({line}) '" for line in lines)
        (text := DecodedStreamObject()).set_data(f"BT /F 9 Tf 12 TL 20 800 Td {shown} ET".encode())
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = read_object(io.BytesIO(_FONTS), None)
        page.replace_contents(text.flate_encode())
    writer.write(file := io.BytesIO())
    return file.getvalue()
