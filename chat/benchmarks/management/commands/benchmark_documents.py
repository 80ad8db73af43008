from argparse import ArgumentParser
from textwrap import wrap
from time import perf_counter
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.core.management.base import BaseCommand
from django.db import connection, transaction
from pgvector import HalfVector

from chat.benchmarks import seconds_of
from chat.benchmarks.synthetic import newcomer, pdf_of, sentence, vacuum
from chat.library import tables
from chat.library.indexing import document_index
from chat.library.models import Document
from chat.library.search import search
from chat.library.services import document_add
from chat.models import StoredFile
from identities.models import Agent
from memory.index.vectors import MAIN, sketch
from multimind.accounts.models import User
from multimind.llm import embedders
from multimind.llm.embedders.base import unit
from multimind.parsing.layout import PAGE_END

PAGES_EACH = 100
SENTENCES, WORDS = 20, 15  # of a page, and of a sentence
TOTALS = "SELECT strftime('%m', Date), Category, sum(Amount) FROM t GROUP BY 1, 2"


class Command(BaseCommand):
    help = "Times adding a 100-page PDF, searching made-up pages, and a query on a table. It erases them afterwards."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--pages", type=int, default=10_000, help="size of the library")
        parser.add_argument("--queries", type=int, default=50)
        parser.add_argument("--rows", type=int, default=100_000, help="size of the table")

    def handle(self, *args: Any, pages: int, queries: int, rows: int, **options: Any) -> None:
        embedders.fetch()
        embedders.warm_up()
        random = np.random.default_rng(0)
        with newcomer() as (user, agent):
            file, started = ContentFile(pdf_of(map(wrap, _pages(random))), "manual.pdf"), perf_counter()
            document = document_add(user=user, agent=agent, file=file)
            assert search(user, agent, [document], sentence(random, 4), strict=False)
            self.stdout.write(f"A {PAGES_EACH}-page PDF could be searched after {perf_counter() - started:.1f} s")
            for _document in range(pages // PAGES_EACH - 1):
                _add_with_random_vectors(user, agent, random)
            vacuum()
            median, slow = np.percentile([_time_search(user, agent, random) for _query in range(queries)], [50, 95])
            self.stdout.write(f"{pages:,} pages: median {median * 1000:.1f} ms, 95th percentile {slow * 1000:.1f} ms")
            self._time_table(user, agent, rows, random)

    def _time_table(self, user: User, agent: Agent, rows: int, random: np.random.Generator) -> None:
        lines = (
            f"2026-{n % 12 + 1:02}-{n % 28 + 1:02},{sentence(random, 2)},Kind {n % 9},£{random.uniform(1, 99):.2f}"
            for n in range(rows)
        )
        file = ContentFile("\n".join(["Date,Shop,Category,Amount", *lines]).encode(), "spending.csv")
        started = perf_counter()
        document = document_add(user=user, agent=agent, file=file)
        self.stdout.write(f"A table of {rows:,} rows was added in {perf_counter() - started:.1f} s")
        times = [seconds_of(lambda: tables.queried(tables.database_of(document), TOTALS, user.pk)) for _run in range(5)]
        self.stdout.write(f"Its totals by month and category: median {np.median(times):.2f} s")


def _pages(random: np.random.Generator) -> list[str]:
    return [" ".join(f"{sentence(random, WORDS)}." for _each in range(SENTENCES)) for _page in range(PAGES_EACH)]


@transaction.atomic  # so that a running worker never finds these passages wanting vectors
def _add_with_random_vectors(user: User, agent: Agent, random: np.random.Generator) -> None:
    embedder = embedders.current()
    file = StoredFile.objects.create(user=user, data=b"")
    document = Document.objects.create(
        user=user, agent=agent, file=file, name="manual.pdf", media_type="application/pdf"
    )
    document_index(document, PAGE_END.join(_pages(random)))
    vectors = unit(random.standard_normal((document.passage_count, len(embedder.embed_query("")))))
    with connection.cursor() as cursor:
        rows = [(HalfVector(vector).to_text(), document.passage_id(number)) for number, vector in enumerate(vectors)]
        cursor.executemany("UPDATE library_passage SET vector = %s WHERE id = %s", rows)
    document.sketches = b"".join(sketch(number, MAIN, vector) for number, vector in enumerate(vectors))
    document.embedder, document.embedded = embedder.key, document.passage_count
    document.save()


def _time_search(user: User, agent: Agent, random: np.random.Generator) -> float:
    query, started = f"What does it say about {sentence(random, 4)}?", perf_counter()
    search(user, agent, list(Document.objects.library_of(user, agent)), query)
    return perf_counter() - started
