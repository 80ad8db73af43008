"""Times a scrub of a large site while someone keeps chatting."""

import random
import time
from argparse import ArgumentParser
from typing import Any

import numpy as np
from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from chat.benchmarks.chatter import Chatter, fill
from chat.benchmarks.synthetic import history_grow, newcomer, sentence
from chat.conversations.services import conversation_create, conversations_delete
from identities.models import Agent
from memory.recall.lookup import recall
from multimind.accounts.models import User
from multimind.privacy.upkeep.models import Scrub
from multimind.privacy.upkeep.scrub import scrub_run

BYSTANDERS_TURNS = 200


class Command(BaseCommand):
    help = "Fills a new account, then times a scrub while another person chats. Run it with the site stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--turns", type=int, default=100_000)

    def handle(self, *args: Any, turns: int, **options: Any) -> None:
        if turns < 1:
            raise CommandError("--turns must be at least 1.")
        with newcomer() as (keeper, agent), newcomer() as bystander:
            self.stdout.write(f"Loading {turns:,} turns…")
            fill(keeper, agent, turns)  # they stay, since a scrub copies what is kept
            conversations_delete(user=keeper, ids=[conversation_create(user=keeper, agent=agent).pk])
            self.measure(RecallingChatter(*bystander))

    def measure(self, chatter: Chatter) -> None:
        with chatter:
            started = time.perf_counter()
            scrub = scrub_run(Scrub())
            seconds = time.perf_counter() - started
        if scrub.problem or scrub.remaining:
            raise CommandError(f"The scrub was not whole. {scrub.explanation or ' '.join(scrub.remedies)}")
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_size_pretty(pg_database_size(current_database()))")
            self.stdout.write(f"Scrubbed {cursor.fetchone()[0]} in {seconds:.1f} s.")
        self.stdout.write(chatter.report())


class RecallingChatter(Chatter):
    """Recalls before each turn, and so waits for the table of vectors too."""

    def __init__(self, user: User, agent: Agent) -> None:
        super().__init__(user, agent)
        self.chance = np.random.default_rng(0)
        history_grow(user, agent, BYSTANDERS_TURNS, self.chance)
        self.take_turn(random.Random(0))  # loads the embedder

    def take_turn(self, words: random.Random) -> None:
        recall(self.user, self.conversation.agent, f"What did I say about {sentence(self.chance, 4)}?")
        super().take_turn(words)
