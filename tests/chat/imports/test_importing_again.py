"""Importing an export again changes nothing, whatever life led up to it."""

import random
from contextlib import suppress

import pytest

from chat.conversations import branches
from chat.conversations.following import memory_follow
from chat.conversations.services import conversation_create, conversations_delete
from chat.models import Conversation, Message
from identities.agents.files import file_write
from identities.agents.services import agent_create
from identities.models import Agent
from identities.profiles.services import profile_of, profile_save, profile_update
from memory.blocks import block_append, block_set
from memory.notes import notes_write
from multimind.accounts.people import preferences_update
from multimind.privacy.erasure import erase
from multimind.privacy.scopes import EVENT, TURN, Scope
from multimind.versions.models import Author
from multimind.versions.writing import Writer
from tests.chat.imports.exports import comparable, export_of, talk
from tests.jobs import run_jobs


class Life:
    """One person's random doings with one agent. The words are few, so that values recur."""

    def __init__(self, user, agent, seed):
        self.user, self.agent, self.dice = user, agent, random.Random(seed)

    def go_on(self, steps):
        deeds = [self.agent_writes] * 3 + [self.person_writes, self.shares, self.branches_off]
        for _step in range(steps):
            self.dice.choice(deeds + [self.forgets] * 2)()
        run_jobs()

    def word(self):
        return self.dice.choice(["Leith", "Oban", "Perth", "Ayr", "Wick"])

    def field(self):
        return self.dice.choice(["name", "city"])

    def own_words(self):
        return list(Message.objects.filter(user=self.user, role="user", current=True).order_by("created_at"))

    def agent_writes(self):
        old = list(Conversation.objects.for_user(self.user).order_by("created_at"))
        conversation = self.dice.choice([*old, None]) or conversation_create(user=self.user, agent=self.agent)
        said, _reply = talk(self.user, conversation, self.word(), "Noted.")
        self.write(Writer(self.user, Author.AGENT, said.source_id))

    def person_writes(self):
        self.write(Writer(self.user))

    def write(self, by):
        own = {"by": by, "agent": self.agent}
        writes = [
            lambda: profile_update(**own, fields={self.field(): self.word()}),
            lambda: block_append(**own, name="human", content=self.word()),
            lambda: block_set(**own, name="human", content=self.dice.choice(["", self.word()])),
            lambda: notes_write(**own, notes={self.field(): self.word()}),
            lambda: file_write(**own, path="SOUL.md", content=f"{self.word()}\n{self.word()}"),
        ]
        for write in self.dice.sample(writes, 3):
            write()

    def shares(self):
        profile_update(by=Writer(self.user), agent=None, fields={self.field(): self.word()})
        shared = list(profile_of(self.user, None).current.fields)
        profile_save(by=Writer(self.user), agent=self.agent, inherit=self.dice.sample(shared, self.dice.randint(0, 1)))

    def branches_off(self):
        with suppress(IndexError):
            said = self.dice.choice(self.own_words())
            memory_follow(self.user, said.conversation, branches.cut_after(said.conversation, said.parent))

    def forgets(self):
        with suppress(IndexError):
            said, kind = self.dice.choice(self.own_words()), self.dice.choice([TURN, EVENT, None])
            if kind:
                erase(Scope(self.user, items={kind: [said.source_id]}))
            else:
                conversations_delete(user=self.user, ids=[said.conversation.pk])


@pytest.fixture
def changes_nothing(upload):
    def check(export, user):
        before = comparable(export_of(user))
        again = upload(export, user=user)
        assert (again.status, again.created) == ("done", {})
        assert comparable(export_of(user)) == before

    return check


@pytest.mark.parametrize("seed", range(8))
def test_importing_again_changes_nothing(upload, changes_nothing, ann, bo, seed):
    life = Life(ann, agent_create(user=ann, name="Pip", onboarding=False), seed)
    life.go_on(12)
    upload(first := export_of(ann), user=bo)
    changes_nothing(first, bo)
    changes_nothing(first, ann)

    life.go_on(5)
    upload(second := export_of(ann), user=bo)
    changes_nothing(second, bo)
    changes_nothing(first, bo)

    Life(bo, Agent.objects.get(owner=bo), seed).go_on(4)
    preferences_update(user=bo, timezone="Asia/Shanghai")
    changes_nothing(second, bo)


def test_what_was_written_after_a_forgetting_is_not_rolled_back(upload, changes_nothing, ann, bo, agent):
    conversation = conversation_create(user=ann, agent=agent)
    for city in ("Leith", "Oban"):
        said, _reply = talk(ann, conversation, f"I live in {city}.", "Noted.")
        by = Writer(ann, Author.AGENT, said.source_id)
        profile_update(by=by, agent=agent, fields={"city": city})
        block_append(by=by, agent=agent, name="human", content=f"Lives in {city}.")
        if city == "Leith":
            erase(Scope(ann, items={TURN: [said.source_id]}))
    upload(export := export_of(ann), user=bo)
    changes_nothing(export, bo)
    assert profile_of(bo, Agent.objects.get(owner=bo)).current.fields == {"city": "Oban"}
