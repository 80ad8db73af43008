"""What one person's turn may read and write. The table "Who sees what" in `docs/privacy.md` is enforced here."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal
from uuid import UUID

from django.db.models import F, FilteredRelation, Model, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.functional import cached_property

from chat.canvases.models import Canvas
from chat.conversations.hiding import hidden_for_members
from chat.conversations.texts import Texts, texts_among
from chat.models import Conversation, Membership, Message
from identities.agents import paths
from identities.agents.choices import agent_settings_of, hiding_of
from identities.models import Agent, AgentFile, AgentSettings, Profile
from memory.blocks import key_of
from memory.models import Block, Notebook
from multimind.accounts.models import User
from multimind.llm.errors import ModelError
from multimind.llm.targets import Target, choose
from multimind.outbound.envelope import Envelope
from multimind.outbound.models import Purpose
from multimind.privacy.models import Exclusion, Source
from multimind.versions.models import Author, Entry
from multimind.versions.reading import blank

Stock = Literal["facts", "other_agents_facts", "insights", "canvases", "documents", "tool_servers"]

_SETTINGS = "conversation__agent__agent_settings"
MEMBERSHIPS = Membership.objects.annotate(
    chosen=FilteredRelation(_SETTINGS, condition=Q(**{f"{_SETTINGS}__user": F("user")}))
).select_related("conversation__agent", "chosen")  # type: ignore[misc]


@dataclass(frozen=True)
class TurnContext:
    user: User
    conversation: Conversation
    model_id: UUID | None = None  # asked for this turn alone

    @classmethod
    def of(cls, message: Message) -> "TurnContext":
        """A message's context as it is now: the person may have changed a switch, or left, since the turn began."""
        if found := cls.find(message.user_id, message.conversation_id, message.asked_model_id):
            return found
        raise Http404

    @classmethod
    def find(cls, user_id: UUID, conversation_id: UUID, model_id: UUID | None = None) -> "TurnContext | None":
        """Reads a member's context, with their membership and their settings for the agent, in one statement."""
        found = MEMBERSHIPS.select_related("user__role").filter(user=user_id, conversation=conversation_id).first()
        return cls.of_member(found, model_id) if found else None

    @classmethod
    def of_member(cls, membership: Membership, model_id: UUID | None) -> "TurnContext":
        """For a row of `MEMBERSHIPS`."""
        context = cls(membership.user, membership.conversation, model_id)
        agent_settings = getattr(membership, "chosen", None) or AgentSettings()
        agent_settings.user, agent_settings.agent = context.user, context.agent
        vars(context).update(membership=membership, agent_settings=agent_settings)
        return context

    @property
    def agent(self) -> Agent:
        return self.conversation.agent

    @cached_property
    def agent_settings(self) -> AgentSettings:
        return agent_settings_of(self.user, self.agent)

    @cached_property
    def membership(self) -> Membership:
        return get_object_or_404(Membership, conversation=self.conversation, user=self.user)

    def may_have(self, stock: Stock) -> bool:
        """False where the context was found together with the news that this store is empty, which saves reading it."""
        return getattr(vars(self).get("membership"), f"has_{stock}", True)

    @property
    def can_chat(self) -> bool:
        """Whether the agent answers here. A private agent also answers in a group, while its owner is there."""
        return self.agent.is_usable_by(self.user) or (
            self.conversation.group
            and self.agent.is_allowed_to(self.user)
            and self.conversation.memberships.filter(user=self.agent.owner_id).exists()
        )

    @property
    def is_lasting_and_private(self) -> bool:
        return not (self.conversation.group or self.conversation.temporary)

    @property
    def sees_profile(self) -> bool:
        return not self.conversation.group or self.membership.share_profile

    @property
    def remembers(self) -> bool:
        """Whether memory is read, and whether the agent may write anything that outlasts the conversation."""
        return self.is_lasting_and_private and self.agent_settings.remembers

    @property
    def is_owners(self) -> bool:
        """Whether the agent's owner speaks, in a lasting conversation of their own."""
        return self.is_lasting_and_private and self.agent.owner_id == self.user.pk

    @property
    def may_edit_agent(self) -> bool:
        return self.is_owners and self.remembers

    @property
    def learns_profile(self) -> bool:
        return self.remembers and self.agent_settings.learns_profile

    @property
    def others_see_agent(self) -> bool:
        """Whether what the agent writes into itself would reach anyone but its owner."""
        guests = Membership.objects.filter(conversation__agent=self.agent, conversation__group=True)
        return self.agent.published or guests.exclude(user=self.agent.owner_id).exists()

    @property
    def readable_blocks(self) -> list[str]:
        human = self.sees_profile and self.agent_settings.remembers and not self.conversation.temporary
        return [name for name in Block.Name.values if human or name != Block.Name.HUMAN]

    @property
    def writable_blocks(self) -> list[str]:
        allowed = {
            Block.Name.PERSONA: self.may_edit_agent,
            Block.Name.HUMAN: self.remembers,
            Block.Name.WORKING_CONTEXT: not self.conversation.temporary,
        }
        return [name.value for name, writable in allowed.items() if writable]

    @cached_property
    def texts(self) -> Texts:
        """The profiles, files, blocks, notes and canvases that this turn may read, as first asked for."""
        user, agent = self.user, self.agent
        keys = (
            key_of(name, user=user, agent=agent, conversation_id=self.conversation.pk) for name in self.readable_blocks
        )
        readable: list[QuerySet] = [
            AgentFile.objects.filter(agent=agent, deleted=False),
            Block.objects.filter(Q(*(Q(**key) for key in keys), _connector=Q.OR)),
        ]
        if self.sees_profile:
            readable.append(Profile.objects.filter(Q(agent=agent) | Q(agent=None), user=user))
        if self.remembers:
            readable.append(Notebook.objects.filter(user=user, agent=agent))
        if self.remembers and self.may_have("canvases"):
            readable.append(Canvas.objects.in_view().filter(user=user, agent=agent))
        texts = texts_among(readable)
        return texts.without({entry.id for entry in self._not_for_group(texts)}) if self.conversation.group else texts

    @property
    def greetings(self) -> dict[int, str]:
        """The ways in which the agent can open a conversation, by number."""
        others = {paths.greeting_number(file.path): file.current.text for file in self.texts.files}
        return {number: text for number, text in ({1: self.agent.greeting} | others).items() if number and text.strip()}

    @property
    def greeting_number(self) -> int:
        """That of the conversation's greeting or, once that has been deleted, the first."""
        chosen = self.conversation.greeting
        return chosen if chosen == 1 or chosen in self.greetings else 1

    def _not_for_group(self, texts: Texts) -> list[Entry]:
        """What a private agent wrote into its files and persona, which may be about its owner, until they allow it."""
        if self.agent.published:
            return []
        own = [*(file.current for file in texts.files), texts.blocks.get(Block.Name.PERSONA, blank())]
        written = (entry for revision in own for entry in revision.entries if entry.author == Author.AGENT)
        shown_at = self.conversation.agent_shown_at
        return [entry for entry in written if entry.text.strip() and not (shown_at and entry.created_at <= shown_at)]

    @cached_property
    def local_only(self) -> bool:
        """Whether "local models only" holds. In a group, it binds all once its person has written there."""
        local_only = self.agent_settings.local_only
        if self.conversation.group and not local_only:
            speakers = self.conversation.messages.values("user")
            writers = Block.objects.filter(conversation_id=self.conversation.pk).values("entries__user")
            heard = Q(user__in=speakers) | Q(user__in=writers)
            local_only = self.agent.agent_settings.filter(heard, local_only=True).exists()
        return local_only

    @property
    def preferred_models(self) -> list[UUID | None]:
        return [self.model_id, self.conversation.model_id]

    @cached_property
    def target(self) -> Target:
        """The model that answers: the turn's, the conversation's or the agent's. Raises `ModelError` if none may.

        It is chosen once, so that a turn goes to the model by which it was marked.
        """
        return choose(self.agent.model_id, user=self.user, local_only=self.local_only, preferred=self.preferred_models)

    @property
    def stays_local(self) -> bool:
        """Whether what is said now is kept local."""
        with suppress(ModelError):
            return self.target.is_local
        return self.local_only

    def new_source(self, **fields: Any) -> Source:
        """The unsaved row of a turn that starts now. Words said with memory off stay out of it for good."""
        exclusion = Exclusion.NONE if self.remembers else Exclusion.MEMORY
        marks = {"exclusion": exclusion, "kept_local": self.stays_local}
        return Source(user=self.user, agent_id=self.agent.pk, **marks, **fields)

    def dictation(self) -> Envelope:
        """The envelope of a recording. What is dictated for a local model goes only to a local provider."""
        return self.envelope(Purpose.AUDIO, local_only=self.stays_local)

    def envelope(self, purpose: Purpose, rows: Iterable[Model] = (), **fields: Any) -> Envelope:
        hiding = hiding_of(self.agent_settings)
        if self.conversation.group:
            hiding = replace(hiding, for_others=hidden_for_members(self.conversation, self.user))
        fields = {"local_only": self.local_only, "hiding": hiding, **fields}
        return Envelope(self.user, self.agent.pk, purpose, set(rows), **fields)
