"""A plain account of who may know which word, and the checks of tables and prompts against it.

Every text carries a word of its own. A word has *seats*, and a prompt may hold it only if it is sent from one:
a conversation, an agent (for its files), or a person's profile or memory with an agent. The default model is
outside, and is never sent a word that came from a turn which is kept local.
"""

import itertools
import json
import re
from dataclasses import dataclass, field

from hypothesis.stateful import RuleBasedStateMachine, invariant

from identities.models import Agent
from multimind.accounts.models import User
from multimind.privacy.erasure import erase
from multimind.privacy.models import Level
from multimind.privacy.scopes import Scope
from tests.jobs import run_jobs
from tests.multimind.privacy.traces import traces

WORD = re.compile(r"qz\d+x")
TABLES = {"message": "chat_message", "insight": "memory_insight", "fact": "memory_fact"}  # others are in documents
LOCAL = "inside"


@dataclass
class Fact:
    kind: str
    seats: set
    turns: set = field(default_factory=set)  # it goes with any of these


@dataclass
class Turn:
    user: User
    conversation: object
    remembered: bool
    local: bool = False


class Account(RuleBasedStateMachine):
    def __init__(self, model):
        super().__init__()
        self.model, self.numbers = model, itertools.count()
        self.facts, self.turns, self.people, self.switched = {}, {}, [], set()
        model.requests.clear()

    def teardown(self):
        self.model.answers.clear()
        for user in User.objects.all():
            erase(Scope(user, Level.ACCOUNT))
        run_jobs(delayed=True)
        assert traces(WORD.pattern) == {} and not Agent.objects.exists()

    def new_word(self, kind, *seats):
        word = f"qz{next(self.numbers)}x"
        self.facts[word] = Fact(kind, set(seats))
        return word

    def drop(self, is_gone):
        self.facts = {word: fact for word, fact in self.facts.items() if not is_gone(fact)}

    def turns_of(self, user, agent=None):
        own = {id: turn for id, turn in self.turns.items() if turn.user == user}
        return {id for id, turn in own.items() if agent in (None, turn.conversation.agent)}

    def take_out_of_memory(self, ids, sparing=()):
        self.drop(lambda fact: fact.turns & ids and fact.kind not in ("message", *sparing))
        for id in ids:
            self.turns[id].remembered = False
        for fact in self.facts.values():
            if fact.kind == "message" and fact.turns & ids:
                fact.seats = {self.turns[id].conversation.pk for id in fact.turns}

    def drop_turns(self, ids):
        self.drop(lambda fact: fact.turns & ids)
        self.turns = {id: turn for id, turn in self.turns.items() if id not in ids}

    def drop_profiles(self, user, agents):
        for fact in self.facts.values():
            fact.seats -= {("profile", user, agent) for agent in agents}
        self.drop(lambda fact: not fact.seats)

    def drop_canvases(self, user, agent=None):
        """What the agent wrote there goes with its turns. What the person typed has none."""
        for word, fact in list(self.facts.items()):
            if fact.kind == "typed in a canvas" and any(
                who == user and agent in (None, to) for _, who, to in fact.seats
            ):
                del self.facts[word]

    def check_prompts(self, seats=None):
        """Without `seats` they are a job's, whose words must all have one seat in common."""
        for request in self.model.requests:
            words = set(WORD.findall(json.dumps(request)))
            assert words <= self.facts.keys(), "an erased word was sent"
            if request["model"] != LOCAL:
                turns = {id for word in words for id in self.facts[word].turns}
                assert not any(self.turns[id].local for id in turns), "a word that is kept local left"
            held = [self.facts[word].seats for word in words]
            if seats:
                assert all(each & seats for each in held), "a word crossed over"
            elif held:
                assert set.intersection(*held), "a job mixed people or agents"
        self.model.requests.clear()

    @invariant()
    def exactly_the_unerased_words_are_stored(self):
        stored = traces(WORD.pattern)
        assert {word: stored[word] for word in stored.keys() - self.facts.keys()} == {}
        for word, fact in self.facts.items():
            assert TABLES.get(fact.kind, "documents_entry") in stored.get(word, ()), f"{word} was lost: {fact}"
            if fact.kind == "message" and not all(self.turns[id].remembered for id in fact.turns):
                assert not any(table.startswith("memory_") for table in stored[word])
