from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import Http404, StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.access import own_conversation, own_folder
from chat.callers import turns
from chat.conversations import services, transcript
from chat.conversations.context import TurnContext
from chat.conversations.model_choice import model_choose
from chat.models import ChatRole, Conversation
from chat.outside.web.searching import check_may_search, search_switch
from identities.access import usable_agent
from memory import blocks
from memory.api.blocks import BlockSerializer, block_response
from memory.models import Block
from multimind.database.locks import writing
from multimind.privacy.api.previews import PAGING, preview_response
from multimind.privacy.api.serializers import PreviewSerializer
from multimind.versions.serializers import TextSerializer
from multimind.versions.writing import Writer
from multimind.web.api import caller, listed, validated
from multimind.web.idempotency import IDEMPOTENCY_KEY, key_of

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


def conversation_response(request: Request, id: UUID, status: int = 200) -> Response:
    return Response(ConversationSerializer(own_conversation(request.user, id)).data, status)


def with_folder(request: Request, given: dict[str, Any]) -> dict[str, Any]:
    """The given fields, with one of the caller's folders in place of its id."""
    if folder_id := given.get("folder_id"):
        given["folder"] = own_folder(request.user, folder_id)
    elif "folder_id" in given:
        given["folder"] = None
    return {name: value for name, value in given.items() if name != "folder_id"}


class Conversations(GenericAPIView):
    @extend_schema(parameters=[ConversationFilter], responses=ConversationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's conversations: pinned ones first, then the most recent."""
        wanted = validated(ConversationFilter, request.query_params.dict())
        own = services.conversations_mentioning(Conversation.objects.for_user(caller(request)), wanted.pop("q", ""))
        return listed(request, own.filter(**wanted), ConversationSerializer)

    @extend_schema(
        request=NewConversationSerializer, responses={201: ConversationSerializer}, parameters=[IDEMPOTENCY_KEY]
    )
    def post(self, request: Request) -> Response:
        """Start a conversation."""
        user, given = caller(request), with_folder(request, validated(NewConversationSerializer, request.data))
        agent = usable_agent(user, given.pop("agent"))
        if given.get("web_search"):
            check_may_search(TurnContext(user, Conversation(agent=agent, group=given.get("group", False))))
        if (
            given.get("greeting", 1) != 1
            and given["greeting"] not in TurnContext(user, Conversation(agent=agent)).greetings
        ):
            raise serializers.ValidationError({"greeting": _("This agent has no greeting with that number.")})
        past = [services.PastMessage(**message) for message in given.pop("messages", ())]
        conversation = services.conversation_create(user=user, agent=agent, past=past, key=key_of(request), **given)
        return conversation_response(request, conversation.pk, 201)


class OneConversation(APIView):
    @extend_schema(responses=ConversationSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """One conversation."""
        return conversation_response(request, id)

    @extend_schema(request=ConversationChangeSerializer, responses=ConversationSerializer)
    def patch(self, request: Request, id: UUID) -> Response:
        """Rename, pin, file or archive a conversation, choose its model, or change how a group works."""
        conversation = own_conversation(request.user, id)
        changes = with_folder(request, validated(ConversationChangeSerializer, request.data, partial=True))
        with writing(caller(request).pk):
            if "model_id" in changes:
                model_choose(user=caller(request), conversation=conversation, model_id=changes.pop("model_id"))
            if "web_search" in changes:
                search_switch(context=TurnContext(caller(request), conversation), on=changes.pop("web_search"))
            services.conversation_update(user=caller(request), conversation=conversation, **changes)
        return conversation_response(request, id)

    @extend_schema(parameters=[KeepAgentSerializer], responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Erase a conversation and what came from it. From a group, the caller leaves and takes their words."""
        conversation = own_conversation(request.user, id)
        keep = _keeps_agent(request, conversation)
        services.conversation_delete(user=caller(request), conversation=conversation, keep_agent=keep)
        return Response(status=204)


class DeletionPreview(GenericAPIView):
    @extend_schema(parameters=[KeepAgentSerializer, *PAGING], responses=PreviewSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """What deleting this conversation would erase."""
        conversation = own_conversation(request.user, id)
        scope = services.conversations_scope(caller(request), [conversation.pk])
        return preview_response(request, scope.keeping_agent(_keeps_agent(request, conversation)))


def _keeps_agent(request: Request, conversation: Conversation) -> bool:
    return validated(KeepAgentSerializer, request.query_params.dict()).get("keep_agent", conversation.agent.published)


class Markdown(APIView):
    @extend_schema(responses={(200, "text/markdown"): str})
    def get(self, request: Request, id: UUID) -> StreamingHttpResponse:
        """The current branch as Markdown."""
        return transcript.markdown_download(caller(request), own_conversation(request.user, id))


class OneBlock(APIView):
    @extend_schema(responses=BlockSerializer)
    def get(self, request: Request, id: UUID, name: str) -> Response:
        """`persona`, `human` or `working_context`, as this conversation has it."""
        block = blocks.block_of(name, user=caller(request), **self._place(request, id, name))
        left_out = TurnContext(caller(request), own_conversation(request.user, id)).texts.left_out
        return block_response(name, block.current.without(left_out))

    @extend_schema(request=TextSerializer, responses=BlockSerializer)
    def put(self, request: Request, id: UUID, name: str) -> Response:
        """Replace a block."""
        place, given = self._place(request, id, name), validated(TextSerializer, request.data)
        return block_response(name, blocks.block_set(by=Writer(caller(request)), name=name, **place, **given))

    def _place(self, request: Request, id: UUID, name: str) -> dict[str, Any]:
        conversation = own_conversation(request.user, id)
        withdrawn = name == Block.Name.PERSONA and not TurnContext(caller(request), conversation).can_chat
        if name not in blocks.LIMITS or withdrawn:
            raise Http404
        return {"agent": conversation.agent, "conversation_id": conversation.pk}
