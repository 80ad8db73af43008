"""Conversations, and those that would expire."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, StreamingHttpResponse
from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.response import Response

from chat.access import own_conversation, own_folder
from chat.callers import turns
from chat.conversations import services, transcript
from chat.conversations.context import TurnContext
from chat.conversations.expiry import expiring, expiry_scope
from chat.conversations.model_choice import model_choose
from chat.models import ChatRole, Conversation
from chat.outside.web import check_may_search, search_switch
from identities.access import usable_agent
from memory import blocks
from memory.api.texts import BlockSerializer, block_shown
from memory.models import Block
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.privacy.api import PAGING, PreviewSerializer, preview_response
from multimind.versions.serializers import TextSerializer
from multimind.versions.writing import Writer
from multimind.web.api import validated
from multimind.web.idempotency import key_of
from multimind.web.routes import Route, Routes

MAX_PAST_MESSAGES = 50_000


class ConversationChangeSerializer(serializers.Serializer):
    title = serializers.CharField(max_length=200, allow_blank=True)
    answers = serializers.ChoiceField(Conversation.Answers.choices, help_text="In a group.")
    web_search = serializers.BooleanField(help_text="Whether the agent may ask to search the web and read pages.")
    pinned = serializers.BooleanField()
    archived = serializers.BooleanField()
    unread = serializers.BooleanField()
    share_profile = serializers.BooleanField(help_text="In a group: whether the agent sees the caller's profile.")
    model = serializers.UUIDField(
        source="model_id", allow_null=True, help_text="From `models/`. Null means the agent's."
    )
    folder = serializers.UUIDField(source="folder_id", allow_null=True)


class ConversationSerializer(ConversationChangeSerializer):
    id = serializers.UUIDField()
    agent = serializers.UUIDField(source="agent_id")
    temporary = serializers.BooleanField()
    group = serializers.BooleanField()
    greeting = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    updated_at = serializers.DateTimeField()


class PastMessageSerializer(serializers.Serializer):
    role = serializers.ChoiceField(ChatRole.choices)
    content = serializers.CharField(max_length=turns.MAX_CHARACTERS, allow_blank=True, trim_whitespace=False)
    created_at = serializers.DateTimeField(required=False, allow_null=True)

    def validate_created_at(self, at: datetime | None) -> datetime | None:
        if at and not 1900 <= at.year <= 2999:
            raise serializers.ValidationError(_("The year must lie between 1900 and 2999."))
        return at


class NewConversationSerializer(serializers.Serializer):
    agent = serializers.UUIDField()
    title = serializers.CharField(max_length=200, allow_blank=True, required=False)
    temporary = serializers.BooleanField(required=False)
    group = serializers.BooleanField(required=False)
    web_search = serializers.BooleanField(required=False)
    greeting = serializers.IntegerField(required=False, help_text="N opens it with the agent's `greetings/N.md`.")
    answers = serializers.ChoiceField(Conversation.Answers.choices, required=False)
    share_profile = serializers.BooleanField(required=False)
    model = serializers.UUIDField(source="model_id", allow_null=True, required=False, help_text="From `models/`.")
    folder = serializers.UUIDField(source="folder_id", allow_null=True, required=False)
    messages = serializers.ListField(
        child=PastMessageSerializer(), max_length=MAX_PAST_MESSAGES, required=False, help_text="A past chat to load."
    )


class ConversationFilter(serializers.Serializer):
    agent = serializers.UUIDField(required=False)
    archived = serializers.BooleanField(required=False)
    folder = serializers.UUIDField(source="folder_id", required=False)
    q = serializers.CharField(required=False, allow_blank=True, help_text="Words that occur in it.")


class KeepAgentSerializer(serializers.Serializer):
    keep_agent = serializers.BooleanField(
        required=False, help_text="Keep what the agent wrote into itself there. By default, only a published one does."
    )


def with_folder(user: User, given: dict[str, Any]) -> dict[str, Any]:
    """The given fields, with one of the person's folders in place of its id."""
    if "folder_id" in given:
        folder_id = given.pop("folder_id")
        given["folder"] = folder_id and own_folder(user, folder_id)
    return given


class ConversationRoutes(Routes):
    @cached_property
    def query(self) -> dict[str, Any]:
        """Reads the query as plain data. As a form, a switch that is left out would count as off."""
        return validated(self.route.query, self.request.query_params.dict())

    @Route("GET", query=ConversationFilter, lists=ConversationSerializer)
    def search(self) -> QuerySet[Conversation]:
        """The caller's conversations: pinned ones first, then the most recent."""
        own = services.conversations_mentioning(Conversation.objects.for_user(self.user), self.query.pop("q", ""))
        return own.filter(**self.query)

    @Route("POST", body=NewConversationSerializer, answer=ConversationSerializer, status=201, idempotent=True)
    def create(self) -> Conversation:
        """Start a conversation."""
        user, given = self.user, with_folder(self.user, self.given)
        agent = usable_agent(user, given.pop("agent"))
        if given.get("web_search"):
            check_may_search(TurnContext(user, Conversation(agent=agent, group=given.get("group", False))))
        if (
            given.get("greeting", 1) != 1
            and given["greeting"] not in TurnContext(user, Conversation(agent=agent)).greetings
        ):
            raise serializers.ValidationError({"greeting": _("This agent has no greeting with that number.")})
        past = [services.PastMessage(**message) for message in given.pop("messages", ())]
        made = services.conversation_create(user=user, agent=agent, past=past, key=key_of(self.request), **given)
        return own_conversation(user, made.pk)

    @Route("GET", "<uuid:id>/", answer=ConversationSerializer)
    def read(self, id: UUID) -> Conversation:
        """One conversation."""
        return own_conversation(self.user, id)

    @Route("PATCH", "<uuid:id>/", body=ConversationChangeSerializer, answer=ConversationSerializer)
    def change(self, id: UUID) -> Conversation:
        """Rename, pin, file or archive a conversation, choose its model, or change how a group works."""
        conversation, changes = own_conversation(self.user, id), with_folder(self.user, self.changes)
        with writing(self.user.pk):
            if "model_id" in changes:
                model_choose(user=self.user, conversation=conversation, model_id=changes.pop("model_id"))
            if "web_search" in changes:
                search_switch(context=TurnContext(self.user, conversation), on=changes.pop("web_search"))
            services.conversation_update(user=self.user, conversation=conversation, **changes)
        return own_conversation(self.user, id)

    @Route("DELETE", "<uuid:id>/", query=KeepAgentSerializer)
    def erase(self, id: UUID) -> None:
        """Erase a conversation and what came from it. From a group, the caller leaves and takes their words."""
        own_conversation(self.user, id)
        services.conversations_delete(user=self.user, ids=[id], keep_agent=self.query.get("keep_agent"))

    @Route("GET", "<uuid:id>/deletion-preview/", query=KeepAgentSerializer, answer=PreviewSerializer, parameters=PAGING)
    def preview(self, id: UUID) -> Response:
        """What deleting this conversation would erase."""
        own_conversation(self.user, id)
        scope = services.conversations_scope(self.user, [id], keep_agent=self.query.get("keep_agent"))
        return preview_response(self.request, scope)

    @Route("GET", "<uuid:id>/markdown/", responses={(200, "text/markdown"): str})
    def markdown(self, id: UUID) -> StreamingHttpResponse:
        """The current branch as Markdown."""
        return transcript.markdown_download(self.user, own_conversation(self.user, id))

    @Route("GET", "<uuid:id>/blocks/<slug:name>/", answer=BlockSerializer)
    def read_block(self, id: UUID, name: str) -> dict[str, Any]:
        """`persona`, `human` or `working_context`, as this conversation has it."""
        context = self._context_with(id, name)
        block = blocks.block_of(name, user=self.user, agent=context.agent, conversation_id=id)
        return block_shown(name, block.current.without(context.texts.left_out))

    @Route("PUT", "<uuid:id>/blocks/<slug:name>/", body=TextSerializer, answer=BlockSerializer)
    def write_block(self, id: UUID, name: str) -> dict[str, Any]:
        """Replace a block."""
        agent = self._context_with(id, name).agent
        saved = blocks.block_set(by=Writer(self.user), name=name, agent=agent, conversation_id=id, **self.given)
        return block_shown(name, saved)

    def _context_with(self, id: UUID, block: str) -> TurnContext:
        """The conversation's context, if it has that block. A withdrawn agent's persona is not found."""
        context = TurnContext(self.user, own_conversation(self.user, id))
        if block not in blocks.LIMITS or (block == Block.Name.PERSONA and not context.can_chat):
            raise Http404
        return context


class KeepDaysSerializer(serializers.Serializer):
    keep_days = serializers.IntegerField(min_value=1, max_value=32_767)


class ExpiryRoutes(Routes):
    @Route("GET", "conversations/", query=KeepDaysSerializer, lists=ConversationSerializer)
    def conversations(self) -> QuerySet:
        """The conversations that would be erased at once if `keep_days` were set to this under `me/`."""
        return expiring(self.user, self.query["keep_days"])

    @Route("GET", "preview/", query=KeepDaysSerializer, answer=PreviewSerializer, parameters=PAGING)
    def preview(self) -> Response:
        """What would go with those conversations. Nothing is erased."""
        return preview_response(self.request, expiry_scope(self.user, expiring(self.user, self.query["keep_days"])))
