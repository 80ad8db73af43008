"""Times the search for things to forget over a very long made-up history."""

from argparse import ArgumentParser
from time import perf_counter
from typing import Any

import numpy as np
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from chat.benchmarks.synthetic import history_grow, newcomer, sentence, vacuum
from chat.forgetting import subjects
from chat.models import ChatRole, Conversation, Membership, Message
from identities.agents.choices import meet
from identities.models import Agent
from memory.models import Event
from multimind.accounts.models import User
from multimind.llm import embedders
from multimind.privacy.topics import Topic


class Command(BaseCommand):
    help = "Fills a new account, times searches for a subject with both rings, and erases the account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--turns", type=int, default=100_000)
        parser.add_argument("--queries", type=int, default=10, help="of one word, and as many of two")

    def handle(self, *args: Any, turns: int, queries: int, **options: Any) -> None:
        if min(turns, queries) < 1:
            raise CommandError("--turns and --queries must be at least 1.")
        embedders.fetch()
        embedders.warm_up()
        random = np.random.default_rng(0)
        with newcomer() as (user, agent):
            self.stdout.write(f"Loading {turns:,} turns…")
            history_grow(user, agent, turns, random)
            _write_messages(user, agent)
            for words in (1, 2):
                times, counts = zip(*(_time(user, sentence(random, words)) for _query in range(queries)), strict=True)
                self.stdout.write(
                    f"{words}-word subjects: median {np.median(times):.2f} s, slowest {max(times):.2f} s, "
                    f"median {np.median(counts):.0f} matches"
                )


def _write_messages(user: User, agent: Agent) -> None:
    """The conversations that the events would have come from."""
    meet(user, agent)
    events = Event.objects.filter(user=user)
    with transaction.atomic():
        ids = list(events.values_list("conversation_id", flat=True).distinct())
        Conversation.objects.bulk_create(Conversation(pk=id, agent=agent) for id in ids)
        Membership.objects.bulk_create(Membership(conversation_id=id, user=user) for id in ids)
        last: dict[Any, Any] = {}
        batch: list[Message] = []
        for event in events.order_by("slot").iterator():
            shared = {"conversation_id": event.conversation_id, "source_id": event.pk, "user": user}
            for side, (role, content) in enumerate(zip(ChatRole, (event.said, event.replied), strict=True)):
                place = {"parent_id": last.get(event.conversation_id), "position": 2 * event.slot + side}
                batch.append(Message(role=role, content=content, **shared, **place))
                last[event.conversation_id] = batch[-1].pk
            if len(batch) >= 2000:
                Message.objects.bulk_create(batch)
                batch = []
        Message.objects.bulk_create(batch)
    vacuum()


def _time(user: User, query: str) -> tuple[float, int]:
    started = perf_counter()
    found = subjects.search(user, Topic.parse(query))
    return perf_counter() - started, len({match.key for match in found})
