"""Random sequences of everything that people do, with jobs and erasures among them. `lives/account.py` has the checks.

For a longer run: LIVES=100 pytest tests/multimind/privacy/test_random_lives.py
"""

import json
import os
from unittest.mock import AsyncMock

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule, run_state_machine_as_test

from chat.conversations.services import conversations_scope
from chat.forgetting.erasing import scope_of_items
from chat.forgetting.words import search
from chat.models import Message
from identities.agents.services import agent_scope
from identities.models import Agent
from memory.facts.lending import fact_lend
from memory.facts.progress import facts_refresh
from memory.facts.services import fact_remove
from memory.insights.services import insights_refresh
from memory.models import Event
from memory.models import Fact as StoredFact
from multimind.llm import priority
from multimind.llm.models import ChatModel, Provider
from multimind.privacy import topics
from multimind.privacy.erasure import erase, preview
from multimind.privacy.models import Level
from multimind.privacy.scopes import EVENT, TURN, Scope
from tests.fake_model import ALWAYS
from tests.jobs import run_jobs
from tests.multimind.privacy.lives.account import LOCAL, WORD
from tests.multimind.privacy.lives.doings import PLACES, Doings, any_one, pick


class Lives(Doings):
    @initialize(places=st.permutations(PLACES))
    def begin(self, places):
        """With words in every store already, since most steps have nothing to do in an empty world."""
        for published in (True, False):
            self.someone_arrives(published)
        for number, kind in ((0, "private"), (2, "private"), (3, "private"), (0, "group")):
            self.start_a_conversation(number, kind, share=True)
        for number in range(len(places)):
            self.choose_a_model(number, local=number % 3 == 0)
            self.have_the_agent_write(number, [places[number]], "name")
        for number in range(4):
            self.have_the_agent_write_a_canvas(number, "hobby")
        assert any(fact.kind == "canvas" for fact in self.facts.values())
        self.type_in_a_canvas(0, "hobby")
        self.draw_an_insight(0)
        for number in range(3):
            self.learn_a_fact(number, contradicts=True)
            self.lend_a_fact(number, number)

    # Jobs

    @rule()
    def let_the_worker_catch_up(self):
        run_jobs(delayed=True)
        self.check_prompts()
        current = set(Message.objects.filter(current=True).values_list("source", flat=True))
        due = {id for id, turn in self.turns.items() if turn.remembered and id in current}
        events = set(Event.objects.filter(hidden=False).values_list("pk", flat=True))
        assert {id for id in due if self.turns[id].user not in self.switched} <= events <= due

    @rule(number=any_one)
    def draw_an_insight(self, number):
        self.let_the_worker_catch_up()
        if event := pick(Event.objects.filter(hidden=False).order_by("created_at"), number):
            word = self.new_word("insight", ("memory", event.user, event.agent))
            answer = json.dumps({"insights": [{"insight": f"Is {word}", "confidence": "high"}]})
            self.model.reply(answer, when="what kind of person")
            insights_refresh(user=event.user, agent=event.agent)
            run_jobs()
            shown = WORD.findall(json.dumps(self.model.requests[:1]))
            self.facts[word].turns = {id for each in shown for id in self.facts[each].turns}
            self.model.answers.clear()
            self.check_prompts()
            if not shown:
                del self.facts[word]

    @rule(number=any_one, contradicts=st.booleans())
    def learn_a_fact(self, number, contradicts):
        self.let_the_worker_catch_up()
        if event := pick(Event.objects.filter(hidden=False).order_by("created_at"), number):
            word = self.new_word("fact", ("memory", event.user, event.agent))
            facts = [{"fact": f"Keeps {word}", "quote": event.said}]
            pairs = [{"old": 1, "new": 1, "relation": "contradicts" if contradicts else "repeats"}]
            self.model.reply(json.dumps({"facts": facts, "pairs": pairs}), times=ALWAYS)
            facts_refresh(user=event.user, agent=event.agent, history=True)
            run_jobs()
            readings = [text for text in map(json.dumps, self.model.requests) if event.said in text]
            self.facts[word].turns = {id for each in WORD.findall("".join(readings)) for id in self.facts[each].turns}
            self.model.answers.clear()
            self.check_prompts()
            if not readings:
                del self.facts[word]

    def a_stored_fact(self, number):
        fact = pick(StoredFact.objects.distinct_statements().order_by("created_at"), number)
        return fact, fact and {"user": fact.user, "agent": fact.agent, "fact_id": fact.pk}

    @rule(number=any_one, other=any_one)
    def lend_a_fact(self, number, other):
        fact, names = self.a_stored_fact(number)
        if fact:
            borrowers = list(Agent.objects.usable_by(fact.user).exclude(pk=fact.agent_id))[other % 3 :][:1]
            fact_lend(**names, to=[agent.pk for agent in borrowers])
            seats = {("memory", fact.user, agent) for agent in (fact.agent, *borrowers)}
            self.facts[WORD.search(fact.text)[0]].seats = seats

    @rule(number=any_one)
    def remove_a_fact(self, number):
        fact, names = self.a_stored_fact(number)
        if fact:
            self.drop_with_repeats(WORD.search(fact.text)[0])
            fact_remove(**names)

    def drop_with_repeats(self, word):
        lineages = StoredFact.objects.filter(text__contains=word).values("lineage")
        for text in StoredFact.objects.filter(lineage__in=lineages).values_list("text", flat=True):
            self.facts.pop(WORD.search(text)[0], None)

    # Erasing

    def spare_lent_facts(self, going):
        """A fact that is on loan goes only with the turn that it quotes."""
        for text in StoredFact.objects.lent().exclude(turn__in=going).values_list("text", flat=True):
            if fact := self.facts.get(WORD.search(text)[0]):
                fact.turns -= going

    def erase(self, scope):
        self.spare_lent_facts(set(scope.forgotten_turns.values_list("pk", flat=True)))
        promised = {plan.kind: plan.count for plan in preview(scope)}
        receipt = erase(scope).receipt
        assert (receipt["counts"], receipt["remaining"]) == (promised, 0)

    @rule(number=any_one, keep_messages=st.booleans())
    def forget_a_turn(self, number, keep_messages):
        if id := pick(self.turns, number):
            self.erase(scope_of_items(self.turns[id].user, [(TURN, id)], keep_messages=keep_messages))
            (self.take_out_of_memory if keep_messages else self.drop_turns)({id})

    @rule(number=any_one)
    def forget_a_topic(self, number):
        if word := pick(self.facts, number):
            fact = self.facts[word]
            for text in StoredFact.objects.filter(quote__contains=word).values_list("text", flat=True):
                self.drop_with_repeats(WORD.search(text)[0])
            self.drop_with_repeats(word)
            for user in self.people:
                if matches := search(user, topics.Topic.parse(f"what I said about {word}")):
                    self.erase(scope_of_items(user, [(match.kind, match.id) for match in matches]))
            self.facts.pop(word, None)
            if fact.kind == "message":
                self.drop_turns(fact.turns)

    @rule(number=any_one)
    def try_to_forget_what_is_someone_elses(self, number):
        if id := pick(self.turns, number):
            outsider = next(user for user in self.people if user != self.turns[id].user)
            conversation = self.turns[id].conversation.pk
            self.erase(Scope(outsider, items={TURN: [id], EVENT: [id], "title": [conversation]}))

    @rule(number=any_one)
    def delete_a_conversation(self, number):
        if context := self.a_context(number):
            user, conversation = context.user, context.conversation
            self.erase(conversations_scope(user, [conversation.pk]))
            self.drop_turns({id for id in self.turns_of(user) if self.turns[id].conversation == conversation})

    @rule(number=any_one, level=st.sampled_from([Level.MEMORY, Level.AGENT, "delete the agent", Level.ACCOUNT]))
    def erase_much(self, number, level):
        if not (pair := self.a_pair(number)):
            return
        user, agent = pair
        self.drop_canvases(user, None if level in (Level.MEMORY, Level.ACCOUNT) else agent)
        if level == Level.MEMORY:
            self.erase(Scope(user, level))
            self.take_out_of_memory(self.turns_of(user), sparing=["file"])
        elif level == Level.ACCOUNT:
            agents = [seat[2] for fact in self.facts.values() for seat in fact.seats if isinstance(seat, tuple)]
            self.erase(Scope(user, level))
            self.drop_turns(self.turns_of(user))
            self.drop_profiles(user, agents)
            self.people.remove(user)
            self.someone_arrives(published=True)
        else:
            deleting = level != Level.AGENT and agent.owner == user
            self.erase(agent_scope(user, agent) if deleting else Scope(user, Level.AGENT, agent.pk))
            self.drop_turns(self.turns_of(user, agent))
            self.drop_profiles(user, [agent])
            for fact in self.facts.values():
                fact.seats -= {("memory", user, agent)}  # what was lent to it


def test_words_stay_with_their_person_and_agent_until_erased(transactional_db, model, monkeypatch):
    monkeypatch.setattr(priority, "is_in_use", AsyncMock(return_value=False))
    ChatModel.objects.create(
        name=LOCAL, provider=Provider.objects.create(name="Attic", base_url=model.url, is_local=True)
    )
    how = settings(
        max_examples=int(os.environ.get("LIVES", "5")),
        stateful_step_count=30,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Lives(model), settings=how)
