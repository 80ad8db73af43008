from argparse import ArgumentParser
from typing import Any

import numpy as np
from django.core.management.base import BaseCommand

from chat.benchmarks import seconds_of
from chat.benchmarks.synthetic import history_grow, newcomer, sentence, vacuum
from memory.recall.lookup import recall
from multimind.llm import embedders
from multimind.privacy.erasure import erase
from multimind.privacy.models import Level
from multimind.privacy.scopes import Scope


class Command(BaseCommand):
    help = "Times recall, with the query's embedding, over made-up histories. It erases them afterwards."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--turns", type=int, nargs="+", default=[10_000, 100_000], help="sizes of history")
        parser.add_argument("--others", type=int, default=20_000, help="turns of another person, stored beside")
        parser.add_argument("--chunks", type=int, default=1, help="vectors for each turn; long replies make more")
        parser.add_argument("--queries", type=int, default=50)

    def handle(self, *args: Any, turns: list[int], others: int, chunks: int, queries: int, **options: Any) -> None:
        embedders.fetch()
        random = np.random.default_rng(0)
        with newcomer() as (user, agent), newcomer() as neighbour:
            history_grow(*neighbour, others, random)
            for size in sorted(turns):
                history_grow(user, agent, size, random, chunks)
                vacuum()
                asked = (f"What did I say about {sentence(random, 4)}?" for _query in range(queries))
                times = [seconds_of(recall, user, agent, query) for query in asked]
                median, slow = np.percentile(times, [50, 95]) * 1000
                self.stdout.write(f"{size:>7,} turns: median {median:.1f} ms, 95th percentile {slow:.1f} ms")
            seconds = seconds_of(erase, Scope(user, Level.ACCOUNT))
            self.stdout.write(f"Erasing that account took {seconds:.1f} s")
