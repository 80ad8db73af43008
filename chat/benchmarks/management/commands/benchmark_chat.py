"""What the site adds to a reply, as ratios to a bare model. It runs a site of its own, and touches no other."""

import asyncio
import random
import statistics
import time
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from chat.benchmarks.site import WORDS_PER_REPLY, ApiClient, running_site

TOPICS = ("aunt", "bridge", "cello", "dentist", "essay", "ferry", "garden", "harbour", "invoice", "kitten", "novel")
SINGLE_CHATS = 30

_chance = random.Random(0)


class Command(BaseCommand):
    help = __doc__
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--turns", type=int, default=1000, help="how many turns the agent remembers")
        parser.add_argument("--streams", type=int, nargs="+", default=[50, 200], help="how many chats run at once")

    def handle(self, *args: Any, turns: int, streams: list[int], **options: Any) -> None:
        asyncio.run(self.measure(turns, streams))

    async def measure(self, turns: int, streams: list[int]) -> None:
        async with running_site(pace := {"first": 0.3, "next": 0.0}) as site:
            ann, model = await ApiClient.new(site, "ann"), ApiClient(site.model_port)
            await _fill(ann, turns)
            bare = [await model.say("/v1/chat/completions", "") for _ in range(SINGLE_CHATS)]
            ours = [await ann.say(path, _sentence()) for path in await _new_chats(ann, SINGLE_CHATS)]
            ratio = statistics.median(first for first, _ in ours) / statistics.median(first for first, _ in bare)
            self.stdout.write(f"first word, recalling from {turns:,} turns: {ratio:.2f}×")

            pace |= {"first": 0.0, "next": 0.02}
            for count in streams:
                paths, started = await _new_chats(ann, count), time.perf_counter()
                await asyncio.gather(*(model.say("/v1/chat/completions", "") for _ in paths))
                halfway = time.perf_counter()
                ours = await asyncio.gather(*(ann.say(path, _sentence()) for path in paths))
                ratio = (time.perf_counter() - halfway) / (halfway - started)
                incomplete = sum(words != WORDS_PER_REPLY for _, words in ours)
                self.stdout.write(f"{count} chats at once: {ratio:.2f}×, {incomplete} incomplete")


def _sentence() -> str:
    return f"Something about my {', '.join(_chance.choices(TOPICS, k=10))}, number {_chance.randrange(9999)}."


async def _fill(ann: ApiClient, turns: int) -> None:
    for done in range(0, turns, 100):
        roles = ["user", "assistant"] * min(100, turns - done)
        await ann.new_chat(messages=[{"role": role, "content": _sentence()} for role in roles])


async def _new_chats(ann: ApiClient, count: int) -> list[str]:
    """Starts conversations, and waits until the worker is idle."""
    paths = [await ann.new_chat() for _ in range(count)]
    await ann.wait_for_worker()
    return paths
