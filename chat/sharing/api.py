from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404
from rest_framework import serializers

from chat.access import own_conversation, own_message
from chat.api.conversations import ConversationSerializer
from chat.models import Conversation
from chat.sharing import links, quotations
from chat.sharing.models import Share
from multimind.accounts.people import shareable
from multimind.web.idempotency import key_of
from multimind.web.routes import Route, Routes


class NewShareSerializer(serializers.Serializer):
    messages = serializers.ListField(
        child=serializers.UUIDField(),
        min_length=1,
        max_length=links.MAX_MESSAGES,
        help_text="Of the caller's own turns, in one conversation.",
    )
    public = serializers.BooleanField(default=False, help_text="Its page needs no sign-in, if the site allows that.")


class SharedMessageSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="message_id")
    role = serializers.CharField(source="message.role")
    content = serializers.CharField()
    edited = serializers.BooleanField(source="message.edited", help_text="A reply that the person has reworded.")


class ShareSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    url = serializers.SerializerMethodField()
    public = serializers.BooleanField()
    shared_by = serializers.SerializerMethodField(help_text="A username. A public link names nobody.")
    agent_name = serializers.SerializerMethodField()
    messages = SharedMessageSerializer(source="shown", many=True)
    created_at = serializers.DateTimeField()

    def get_url(self, share: Share) -> str:
        return shareable(self.context["request"], share.get_absolute_url())

    def get_shared_by(self, share: Share) -> str | None:
        return None if share.public else share.user.username

    def get_agent_name(self, share: Share) -> str:
        return next((each.message.conversation.agent.name for each in share.shown.all()), "")


class AskSerializer(serializers.Serializer):
    agent = serializers.UUIDField(source="agent_id", help_text="Another of the caller's agents.")
    content = serializers.CharField(default="", allow_blank=True, help_text="The caller's words to go with it.")
    with_question = serializers.BooleanField(default=False, help_text="For a reply: quote what it answers too.")


class ShareRoutes(Routes):
    @Route("GET", "shares/", lists=ShareSerializer)
    def all(self) -> QuerySet[Share]:
        """The caller's links, newest first."""
        return links.shares_of(self.user)

    @Route("POST", "shares/", body=NewShareSerializer, answer=ShareSerializer, status=201)
    def create(self) -> Share:
        """Make a link that shows the text of these messages, and nothing that went into them."""
        made = links.share_create(user=self.user, ids=self.given["messages"], public=self.given["public"])
        return self._readable(made.pk)

    @Route("GET", "shares/<uuid:id>/", answer=ShareSerializer)
    def read(self, id: UUID) -> Share:
        """What a link shows. Anyone on the site who has its id can read it."""
        return self._readable(id)

    @Route("DELETE", "shares/<uuid:id>/")
    def revoke(self, id: UUID) -> None:
        """Revoke one of the caller's links."""
        links.share_revoke(user=self.user, id=id)

    @Route(
        "POST",
        "messages/<uuid:id>/ask/",
        body=AskSerializer,
        answer=ConversationSerializer,
        status=201,
        idempotent=True,
    )
    def ask(self, id: UUID) -> Conversation:
        """Quote this message to another agent, in a new conversation whose reply is then running.

        The quotation and that reply are erased with the message. 409 if it is kept local and that agent's model is not.
        """
        message = own_message(self.user, id)
        asked = quotations.agent_ask(user=self.user, message=message, key=key_of(self.request), **self.given)
        return own_conversation(self.user, asked.pk)

    def _readable(self, id: UUID) -> Share:
        if share := links.readable_share(self.user, id):
            return share
        raise Http404


urlpatterns = ShareRoutes.under()
