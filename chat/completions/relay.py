"""One completion: the caller's messages with the agent's files, the profile and memory, passed to the model."""

import logging
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db.models import OuterRef, Subquery
from django.utils import translation
from django.utils.translation import gettext as _

from chat.completions.asking import Asking
from chat.conversations import PastMessage, conversation_create, conversation_load
from chat.models import Conversation, Message, Role
from chat.prompt import gather, sent
from chat.prompt.build import MAX_SHRINKS, SHRINK, Prompt, build, json_tokens
from chat.replies.live import Live
from chat.situation import Situation
from identities.budget import prompt_room
from identities.models import Agent
from multimind.accounts.models import User
from multimind.llm import client, usage
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Done
from multimind.loop import in_database
from multimind.privacy.locks import writing

logger = logging.getLogger(__name__)

RECENT_CONVERSATIONS = 50


class Relay:
    """Made in the request's thread. `run` goes on the background loop, and leaves `done` or `error`."""

    def __init__(self, user: User, agent: Agent, asking: Asking) -> None:
        usage.check_quota(user)
        self.user, self.agent, self.asking, self.language = user, agent, asking, translation.get_language() or "en"
        self.live = Live(uuid4())
        self.done: Done | None = None
        self.error: ModelError | None = None

        situation = Situation(user, Conversation(agent=agent))
        self.target = situation.target()
        if not self.target.sees_pictures and any(line.part.pictures for line in [*asking.history, asking.newest]):
            raise ValidationError({"messages": _("This agent's model cannot see pictures. Choose one that can.")})
        self.conversation = self._continued()
        seen = self.conversation.messages.branch().reverse()[: len(asking.history)] if self.conversation else []
        materials = gather.gather(
            situation, instructions=asking.instructions, history=asking.history, newest=asking.newest
        )
        skip = {message.source_id for message in seen}
        recalled = gather.with_recall(
            materials, situation, asking.newest.part.text, previous=asking.previous(Role.USER), skip=skip
        )
        self.materials = recalled or materials
        self.prompt = self._build(prompt_room(self.target) - json_tokens(asking.tools) - json_tokens(asking.exchange))

    def _continued(self) -> Conversation | None:
        """The protocol has no ids, so a conversation is known by its last turn."""
        last_turn = (self.asking.previous(Role.USER), self.asking.previous(Role.ASSISTANT))
        if not all(last_turn):
            return None
        newest = Message.objects.branch().filter(conversation=OuterRef("pk")).reverse().values("content")
        own = Conversation.objects.for_user(self.user).filter(agent=self.agent, origin=Conversation.Origin.API)
        recent = own.annotate(said=Subquery(newest[1:2]), replied=Subquery(newest[:1]))[:RECENT_CONVERSATIONS]
        return next((found for found in recent if (found.said.strip(), found.replied.strip()) == last_turn), None)

    def _build(self, room: int) -> Prompt:
        """A program must hear that its message is too long: nobody is there to see a note about a cut."""
        try:
            prompt = build(self.materials, room)
        except ModelError:
            prompt = None
        if not prompt or any(part.kind == "message" and "cut" in part.ref for part in prompt.sent):
            raise ContextOverflow(_("The messages and tools are longer than this model's context."))
        return prompt

    async def run(self) -> None:
        """Cancelling it hangs up on the provider, and stores nothing."""
        translation.activate(self.language)
        try:
            try:
                self.done = await self._ask_until_it_fits()
            finally:
                await in_database(self._save)
        except ModelError as error:
            self.error = error
        except Exception:
            logger.exception("A completion failed")
            self.error = ModelError(_("Something went wrong on this site. Try again."))
        finally:
            self.live.end()

    async def _ask_until_it_fits(self) -> Done:
        for _attempt in range(MAX_SHRINKS):
            try:
                return await self._ask()
            except ContextOverflow:
                if self.live.text:
                    raise
                self.prompt = self._build(int(self.prompt.tokens * SHRINK))
        return await self._ask()

    async def _ask(self) -> Done:
        messages = self.prompt.messages + self.asking.exchange
        events = client.stream(self.target, messages, tools=self.asking.tools or None, options=self.asking.options)
        return await self.live.write(events)

    def _save(self) -> None:
        """A turn is stored once it has its answer, however many calls to the caller's tools came first."""
        user, done = self.user, self.done
        tokens = {"prompt_tokens": done.prompt_tokens, "completion_tokens": done.completion_tokens} if done else {}
        with writing(user.pk):
            usage.record(user.pk, self.agent.pk, self.target.provider, self.target.model, **tokens)
            if not (done and self.asking.store) or done.tool_calls:
                return
            # It may have been erased while the model was writing.
            standing = Conversation.objects.filter(pk=self.conversation.pk).first() if self.conversation else None
            conversation = standing or conversation_create(user=user, agent=self.agent, origin=Conversation.Origin.API)
            turn = [PastMessage(Role.USER, self.asking.newest.part.text), PastMessage(Role.ASSISTANT, self.live.text)]
            reply = conversation_load(user=user, conversation=conversation, messages=turn, live=True)[-1]
            reply.sent = sent.record(self.prompt, self.target, user)
            reply.recalled, reply.reasoning = sent.recalled_ids(reply.sent), self.live.reasoning
            reply.save(update_fields=["sent", "recalled", "reasoning"])
