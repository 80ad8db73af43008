"""Random sequences of everything that people do, checked against a plain account of who may know which word.

Every text carries a word of its own. A word has *seats*, and a prompt may hold it only if it is sent from one:
a conversation, an agent (for its files), or a person's profile or memory with an agent. The default model is
outside, and is never sent a word that came from a turn which is kept local.

For a longer run: LIVES=100 pytest tests/multimind/privacy/test_random_lives.py
"""

import itertools
import json
import os
import re
from dataclasses import dataclass, field
from unittest.mock import AsyncMock

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from chat.callers import turns
from chat.callers.actions import action_approve, pending_for
from chat.conversations import groups
from chat.conversations.context import TurnContext
from chat.conversations.kept_local import turns_release
from chat.conversations.services import conversation_create, conversations_scope
from chat.forgetting.erasing import scope_of_items
from chat.forgetting.words import search
from chat.models import ChatRole, Conversation, Membership, Message, ToolCall
from chat.turn.follow import wait_for
from identities.agents.services import agent_create, agent_scope
from identities.models import Agent
from identities.profiles import services
from memory.blocks import block_of
from memory.facts.lending import fact_lend
from memory.facts.progress import facts_refresh
from memory.facts.services import fact_remove
from memory.insights.services import insights_refresh
from memory.models import Event
from memory.models import Fact as StoredFact
from multimind.accounts.models import User
from multimind.llm import priority
from multimind.llm.models import ChatModel, Provider
from multimind.privacy import topics
from multimind.privacy.erasure import erase, preview
from multimind.privacy.models import Level
from multimind.privacy.scopes import EVENT, TURN, Scope
from multimind.versions.writing import Writer
from tests.fake_model import ALWAYS
from tests.jobs import run_jobs
from tests.multimind.privacy.traces import traces

WORD = re.compile(r"qz\d+x")
TABLES = {"message": "chat_message", "insight": "memory_insight", "fact": "memory_fact"}  # others are in documents
LOCAL = "inside"
PLACES = ["profile", "note", "human", "working_context", "persona", "file"]

any_one = st.integers(0, 1000)
field_names = st.sampled_from(["name", "hobby", "home"])


def pick(options, number):
    options = list(options)
    return options[number % len(options)] if options else None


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


class Lives(RuleBasedStateMachine):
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

    # The account of who may know what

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

    # Choosing

    def a_pair(self, number):
        return pick([(user, agent) for user in self.people for agent in Agent.objects.usable_by(user)], number)

    def a_context(self, number):
        memberships = Membership.objects.select_related("user", "conversation__agent")
        contexts = (TurnContext(each.user, each.conversation) for each in memberships)
        return pick([context for context in contexts if context.can_chat], number)

    def a_message(self, number, role):
        context = self.a_context(number)
        own = context.conversation.messages.filter(user=context.user, role=role) if context else None
        return context, context and pick(own.order_by("created_at"), number // 7)

    # People, agents and conversations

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
        self.draw_an_insight(0)
        for number in range(3):
            self.learn_a_fact(number, contradicts=True)
            self.lend_a_fact(number, number)

    def someone_arrives(self, published):
        self.people.append(user := User.objects.create_user(f"person{next(self.numbers)}"))
        agent_create(user=user, name="Pip", prompt="Be kind.", published=published)
        agent_create(user=user, name="Dot", prompt="Be brief.")

    @rule(number=any_one, kind=st.sampled_from(["private", "private", "group", "temporary"]), share=st.booleans())
    def start_a_conversation(self, number, kind, share):
        if pair := self.a_pair(number):
            user, agent = pair
            options = {} if kind == "private" else {kind: True}
            conversation = conversation_create(user=user, agent=agent, share_profile=share, **options)
            for guest in self.people if kind == "group" else ():
                token = groups.invitation_create(user=user, conversation=conversation)
                groups.invitation_accept(user=guest, token=token, share_profile=share)

    @rule(number=any_one)
    def leave_a_group(self, number):
        context = self.a_context(number)
        if context and context.conversation.memberships.count() > 1:
            groups.member_remove(user=context.user, conversation=context.conversation, member_id=context.user.pk)

    @rule(number=any_one, on=st.booleans())
    def switch_memory(self, number, on):
        user = pick(self.people, number)
        User.objects.filter(pk=user.pk).update(memory_enabled=on)
        if not on:
            self.switched.add(user)

    @rule(number=any_one, local=st.booleans())
    def choose_a_model(self, number, local):
        if context := self.a_context(number):
            Conversation.objects.filter(pk=context.conversation.pk).update(
                model=ChatModel.objects.get() if local else None
            )

    @rule(number=any_one)
    def release(self, number):
        if pair := self.a_pair(number):
            turns_release(user=pair[0], agent=pair[1])
            for id in self.turns_of(*pair):
                self.turns[id].local = False

    def may_send_again(self, context, message):
        return message and (context.conversation.model_id or not self.turns[message.source_id].local)

    # Talking

    def take_turn(self, context, act, *, tool_word=None):
        """`act` is given the person's text, and returns the reply that it started."""
        user, conversation, agent = context.user, context.conversation, context.agent
        private = not (conversation.group or conversation.temporary)
        remembers = private and user.memory_enabled
        seats = {conversation.pk, agent}
        if not conversation.group or context.membership.share_profile:
            seats |= {("profile", user, agent), *([("human", user, agent)] if user.memory_enabled else [])}
        if remembers:
            seats.add(("memory", user, agent))

        said, replied = (self.new_word("message", conversation.pk) for _ in range(2))
        self.model.reply(f"I will keep {replied} in mind.", times=2)
        reply = act(f"My secret is {said}.")
        wait_for(reply)
        for call in pending_for(user):
            wait_for(action_approve(user=user, call=call).result())
        self.model.answers.clear()
        self.check_prompts(seats)

        turn = self.turns.setdefault(reply.source_id, Turn(user, conversation, remembers))
        turn.local |= bool(conversation.model_id)
        for word in (said, replied, *([tool_word] if tool_word else [])):
            self.facts[word].turns.add(reply.source_id)
            if turn.remembered and word != tool_word:
                self.facts[word].seats.add(("memory", user, agent))
        return said, reply

    def sender(self, context):
        return lambda text: turns.message_send(context=context, content=text)

    def use_tool(self, context, place, word, tool, **arguments):
        self.model.call(tool, **arguments)
        _said, reply = self.take_turn(context, self.sender(context), tool_word=word)
        pair = (context.user, context.agent)
        seat = {"profile": ("profile", *pair), "human": ("human", *pair), "note": ("memory", *pair)}.get(place)
        if place != "working_context":
            self.facts[word].seats = {seat or context.agent}
        if reply.tool_calls.get().status != ToolCall.Status.DONE:
            del self.facts[word]

    @rule(number=any_one)
    def chat(self, number):
        if context := self.a_context(number):
            self.take_turn(context, self.sender(context))

    @rule(number=any_one, places=st.lists(st.sampled_from(PLACES), min_size=1, max_size=3), name=field_names)
    def have_the_agent_write(self, number, places, name):
        for place in places if (context := self.a_context(number)) else ():
            word = self.new_word(place, context.conversation.pk)
            tool, arguments = {
                "profile": ("update_profile", {"fields": {name: word}}),
                "note": ("memory_write", {"key": name, "value": word}),
                "file": ("write_file", {"path": f"skills/{name}.md", "content": f"Mind {word}."}),
            }.get(place, ("core_memory_append", {"block": place, "content": word}))
            self.use_tool(context, place, word, tool, **arguments)

    @rule(number=any_one, block=st.sampled_from(["human", "working_context"]))
    def have_the_agent_reword_a_line(self, number, block):
        if context := self.a_context(number):
            key = {"user": context.user, "agent": context.agent, "conversation_id": context.conversation.pk}
            if (old := pick(WORD.findall(block_of(block, **key).current.text), number)) and (
                block in context.writable_blocks
            ):
                new = self.new_word(block, context.conversation.pk)
                self.facts[new].turns |= self.facts[old].turns
                self.use_tool(context, block, new, "core_memory_replace", block=block, old=old, new=new)

    @rule(number=any_one)
    def have_the_agent_search(self, number):
        if context := self.a_context(number):
            self.model.call("search_memory", query="secret")
            self.take_turn(context, self.sender(context))

    @rule(number=any_one)
    def edit(self, number):
        context, message = self.a_message(number, ChatRole.USER)
        if self.may_send_again(context, message):
            self.take_turn(context, lambda text: turns.message_edit(user=message.user, message=message, content=text))

    @rule(number=any_one)
    def regenerate(self, number):
        context, reply = self.a_message(number, ChatRole.ASSISTANT)
        if self.may_send_again(context, reply):
            unsaid, _ = self.take_turn(context, lambda _: turns.reply_regenerate(user=reply.user, message=reply))
            del self.facts[unsaid]

    @rule(number=any_one)
    def switch_branch(self, number):
        context, reply = self.a_message(number, ChatRole.ASSISTANT)
        if reply:
            turns.branch_switch(user=context.user, message=reply)

    # Profiles

    @rule(number=any_one, name=field_names)
    def save_a_profile(self, number, name):
        if pair := self.a_pair(number):
            fields = services.profile_of(*pair).current.fields | {name: self.new_word("typed", ("profile", *pair))}
            services.profile_save(by=Writer(pair[0]), agent=pair[1], fields=fields, important=[name])

    @rule(number=any_one, version=any_one)
    def restore_a_profile(self, number, version):
        if (pair := self.a_pair(number)) and (latest := services.profile_of(*pair).version):
            services.profile_restore(by=Writer(pair[0]), agent=pair[1], number=1 + version % latest)

    @rule(number=any_one, other=any_one)
    def copy_a_profile(self, number, other):
        if (pair := self.a_pair(number)) and (words := services.profile_of(*pair).current.fields.values()):
            user, origin = pair
            agent = pick(Agent.objects.usable_by(user), other)
            services.profile_copy(by=Writer(user), agent=agent, origin=origin)
            for word in words:
                self.facts[word].seats.add(("profile", user, agent))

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

    def erase(self, scope):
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
