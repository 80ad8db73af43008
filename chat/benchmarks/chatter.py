"""Conversations that are stored as real ones are: a long history, and someone who keeps chatting."""

import random
import statistics
import threading
import time
from itertools import accumulate

import numpy as np
from django.db import connection

from chat.conversations.archiving import archive_turns
from chat.conversations.services import PastMessage, conversation_create, conversation_load
from chat.models import ChatRole, Conversation
from identities.models import Agent
from memory.index.vectors import sketch
from memory.models import Chunk
from multimind.accounts.models import User

TURNS_PER_CONVERSATION = 1000
VOCABULARY = [f"word{rank}" for rank in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))
WORDS = {ChatRole.USER: 20, ChatRole.ASSISTANT: 60}
DIMENSIONS = 384
PAUSE_SECONDS = 0.1


class Chatter(threading.Thread):
    """Stores and archives one turn after another, as a live chat does. No model is called."""

    def __init__(self, user: User, agent: Agent) -> None:
        super().__init__()
        self.user, self.stopping = user, threading.Event()
        self.conversation = conversation_create(user=user, agent=agent)
        self.waits: list[float] = []

    def __enter__(self) -> "Chatter":
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stopping.set()
        self.join()

    def run(self) -> None:
        words = random.Random(1)
        while not (self.waits and self.stopping.wait(PAUSE_SECONDS)):
            started = time.perf_counter()
            self.take_turn(words)
            self.waits.append(time.perf_counter() - started)
        connection.close()

    def report(self) -> str:
        median, slowest = statistics.median(self.waits) * 1000, max(self.waits) * 1000
        return (
            f"Meanwhile another person took {len(self.waits)} turns: median {median:.0f} ms, slowest {slowest:.0f} ms."
        )

    def take_turn(self, words: random.Random) -> None:
        _talk(self.user, self.conversation, 1, words)


def _talk(user: User, conversation: Conversation, turns: int, words: random.Random) -> None:
    messages = [
        PastMessage(role, " ".join(words.choices(VOCABULARY, cum_weights=ZIPF, k=length)))
        for _turn in range(turns)
        for role, length in WORDS.items()
    ]
    added = conversation_load(user=user, conversation=conversation, messages=messages)
    archive_turns(str(user.pk), str(conversation.pk), [str(message.source_id) for message in added], live=False)


def fill(user: User, agent: Agent, turns: int) -> None:
    """Gives the person this many turns, each archived and with two vectors."""
    words = random.Random(0)
    for start in range(0, turns, TURNS_PER_CONVERSATION):
        _talk(user, conversation_create(user=user, agent=agent), min(TURNS_PER_CONVERSATION, turns - start), words)
    vector = np.random.default_rng(0).normal(size=DIMENSIONS)
    with connection.cursor() as cursor:
        cursor.execute(
            """
            INSERT INTO memory_chunk (event_id, index_id, slot, embedder, start, "end", side, vector, sketch)
            SELECT source_id, index_id, slot, 1, 0, 1, side, %s::halfvec, %s
            FROM memory_event, unnest(%s::int[]) AS side WHERE user_id = %s
            """,
            [str(vector.tolist()), sketch(0, 0, vector), [Chunk.Side.SAID.value, Chunk.Side.REPLIED.value], user.pk],
        )
        cursor.execute("ANALYZE")
