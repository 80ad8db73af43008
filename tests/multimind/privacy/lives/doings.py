"""The steps in which people and agents talk and write."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from chat.callers import turns
from chat.callers.actions import action_approve, pending_for
from chat.canvases.models import Canvas
from chat.canvases.services import canvas_create, canvas_save
from chat.conversations import groups
from chat.conversations.context import TurnContext
from chat.conversations.kept_local import turns_release
from chat.conversations.services import conversation_create
from chat.models import ChatRole, Conversation, Membership, ToolCall
from chat.turn.follow import wait_for
from identities.agents.services import agent_create
from identities.models import Agent
from identities.profiles import services
from memory.blocks import block_of
from multimind.accounts.models import User
from multimind.llm.models import ChatModel
from multimind.versions.reading import load
from multimind.versions.writing import Writer
from tests.multimind.privacy.lives.account import WORD, Account, Turn

PLACES = ["profile", "note", "human", "working_context", "persona", "file"]

any_one = st.integers(0, 1000)
field_names = st.sampled_from(["name", "hobby", "home"])


def pick(options, number):
    options = list(options)
    return options[number % len(options)] if options else None


class Doings(Account):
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
        memory = ("memory", *pair)
        seat = {"profile": ("profile", *pair), "human": ("human", *pair), "note": memory, "canvas": memory}.get(place)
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

    # Canvases

    def a_canvas(self, user, agent, name):
        """The canvas of that name, if there is one, and the words that it holds now."""
        canvas = next(iter(load(Canvas.objects.filter(user=user, agent=agent, name=name))), None)
        return canvas, WORD.findall(canvas.current.text) if canvas else []

    @rule(number=any_one, name=field_names)
    def have_the_agent_write_a_canvas(self, number, name):
        """A new line also goes with the turns behind the lines that it replaces."""
        if context := self.a_context(number):
            word = self.new_word("canvas", context.conversation.pk)
            for old in self.a_canvas(context.user, context.agent, name)[1]:
                self.facts[word].turns |= self.facts[old].turns
            self.use_tool(context, "canvas", word, "canvas_write", name=name, content=word)

    @rule(number=any_one, name=field_names)
    def have_the_agent_read_a_canvas(self, number, name):
        if context := self.a_context(number):
            self.model.call("canvas_read", name=name)
            self.take_turn(context, self.sender(context))

    @rule(number=any_one, name=field_names)
    def type_in_a_canvas(self, number, name):
        if pair := self.a_pair(number):
            canvas, words = self.a_canvas(*pair, name)
            content = "\n".join([*words, self.new_word("typed in a canvas", ("memory", *pair))])
            if canvas:
                canvas_save(by=Writer(pair[0]), canvas=canvas, content=content)
            else:
                canvas_create(by=Writer(pair[0]), agent=pair[1], name=name, content=content)
