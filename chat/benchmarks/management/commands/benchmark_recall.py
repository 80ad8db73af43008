"""Measures recall on labelled conversations: LoCoMo's own file, or the form that `docs/benchmarks.md` describes."""

import gzip
import json
import re
from argparse import ArgumentParser
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count, takewhile
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid4, uuid5

import numpy as np
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from chat.benchmarks.synthetic import newcomer
from identities.models import Agent
from identities.profiles.services import profile_save
from memory.events.archive import FinishedTurn, turns_archive
from memory.events.embedding import EventBacklog
from memory.index import scoring
from memory.models import Event
from memory.recall.lookup import quote, recall
from memory.recall.search import read_query, search
from multimind.accounts.models import User
from multimind.llm import embedders
from multimind.privacy.models import Source
from multimind.versions.writing import Writer

METHODS = ("cosine alone", "BM25 alone", "MultiMind")
DEPTHS = (4, 10)

Shares = list[list[float]]

Person = dict[str, Any]

UNANSWERABLE = 5  # LoCoMo's category of questions that the conversations do not answer


class Command(BaseCommand):
    help = "Measures how much of a labelled set's evidence recall finds, or of its needs quotes. It stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, help="LoCoMo's locomo10.json, or a set as in docs/benchmarks.md")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        try:
            people = _read_people(path)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise CommandError(f"Cannot read {path} as labelled conversations: {error!r}") from None
        embedders.fetch()
        shares: list[Shares] = []
        quoted: list[float] = []
        for number, person in enumerate(people, 1):
            self.stderr.write(f"Person {number} of {len(people)}")
            with transaction.atomic():
                with newcomer(person.get("agent", "Benchmark")) as (user, agent):
                    _load(user, agent, person)
                    shares += _ask(user, agent, person)
                    quoted += _needs_quoted(user, agent, person)
                transaction.set_rollback(True)
        if shares:
            self._tabulate(shares)
        if quoted:
            self.stdout.write(f"{len(quoted)} questions: {np.mean(quoted):.3f} of their needs are quoted")

    def _tabulate(self, shares: list[Shares]) -> None:
        self.stdout.write(f"{f'{len(shares)} questions':<16}" + "".join(f"{f'recall@{k}':>12}" for k in DEPTHS))
        for method, figures in zip(METHODS, np.mean(shares, axis=0), strict=True):
            self.stdout.write(f"{method:<16}" + "".join(f"{figure:>12.3f}" for figure in figures))


def _load(user: User, agent: Agent, person: Person) -> None:
    if "user" in person:
        profile_save(by=Writer(user), agent=agent, fields={"name": person["user"]})
    turns = list(_turns_of(person))
    Source.objects.bulk_create(Source(pk=turn.source_id, user=user, agent_id=agent.pk) for turn in turns)
    turns_archive(user=user, agent=agent, turns=turns)
    while EventBacklog(user, agent).embed_batch():
        pass


def _ask(user: User, agent: Agent, person: Person) -> Iterator[Shares]:
    """For each question, the share of its evidence found by each method at each depth."""
    messages = dict(Event.objects.of(user, agent).values_list("slot", "message_ids"))
    for question in (question for question in person["questions"] if "evidence" in question):
        found = search(user, agent, read_query(user, agent, question["question"]))
        if found is None:
            raise CommandError(f"{person.get('user', 'Someone')} has questions but no conversations.")
        catalogue, evidence = found.catalogue, set(map(_message_id, question["evidence"]))
        keywords = scoring.bm25(catalogue, found.postings, found.query, borrow=False)
        shares = []
        for scores in (np.nan_to_num(found.cosines), keywords, found.scores()):
            slots = catalogue.slots[scoring.best(catalogue, scores, found.eligible, max(DEPTHS))]
            tops = [{id for slot in slots[:depth] for id in messages[slot]} for depth in DEPTHS]
            shares.append([len(top & evidence) / len(evidence) for top in tops])
        yield shares


def _needs_quoted(user: User, agent: Agent, person: Person) -> Iterator[float]:
    """For each question, the share of its needs that a reply would be sent word for word."""
    for question in (question for question in person["questions"] if "needs" in question):
        earlier = [message["content"] for message in question.get("before", ()) if message["role"] == "user"]
        recalled = recall(user, agent, question["question"], previous=earlier[-1] if earlier else "")
        sent = "\n".join(words for found in recalled for words in quote(found.event, found.spans))
        yield sum(need in sent for need in question["needs"]) / len(question["needs"])


def _read_people(path: Path) -> list[Person]:
    content = path.read_bytes()
    data = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
    return [_from_locomo(sample) for sample in data] if isinstance(data, list) else data["people"]


def _message_id(label: str) -> UUID:
    return uuid5(NAMESPACE_OID, label)


def _turns_of(person: Person) -> Iterator[FinishedTurn]:
    for conversation in person["conversations"]:
        conversation_id, previous, at = uuid4(), None, datetime.fromisoformat(conversation["at"])
        for messages in _paired(conversation["messages"]):
            texts = {message["role"]: message["content"] for message in messages}
            ids = [_message_id(message["id"]) if "id" in message else uuid4() for message in messages]
            turn = FinishedTurn(
                uuid4(), conversation_id, at, texts.get("user", ""), texts.get("assistant", ""), ids, previous
            )
            previous = turn.source_id
            yield turn


def _paired(messages: list[dict[str, str]]) -> list[list[dict[str, str]]]:
    turns: list[list[dict[str, str]]] = []
    for message in messages:
        if message["role"] == "assistant" and turns and turns[-1][-1]["role"] == "user":
            turns[-1].append(message)
        else:
            turns.append([message])
    return turns


def _from_locomo(sample: dict[str, Any]) -> Person:
    """Reads LoCoMo. The first speaker plays the person and the second the agent."""
    talk = sample["conversation"]

    def message(line: dict[str, str]) -> dict[str, str]:
        role = "user" if line["speaker"] == talk["speaker_a"] else "assistant"
        picture = f" [{line['blip_caption']}]" if line.get("blip_caption") else ""
        return {"id": line["dia_id"], "role": role, "content": line["text"] + picture}

    def conversation(name: str) -> dict[str, Any]:
        at = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        return {"at": at.isoformat(), "messages": [message(line) for line in talk[name]]}

    questions = [
        {"question": item["question"], "evidence": evidence}
        for item in sample["qa"]
        if item["category"] != UNANSWERABLE and (evidence := re.findall(r"D\d+:\d+", " ".join(item["evidence"])))
    ]
    names = takewhile(talk.__contains__, (f"session_{number}" for number in count(1)))
    conversations = [conversation(name) for name in names]
    return {
        "user": talk["speaker_a"],
        "agent": talk["speaker_b"],
        "conversations": conversations,
        "questions": questions,
    }
