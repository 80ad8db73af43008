from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from rest_framework import serializers

from chat.access import own_conversation
from chat.api.conversations import ConversationSerializer
from chat.conversations import groups
from chat.models import Conversation, GroupNotice, Membership
from multimind.web.routes import Route, Routes


class GroupInvitationSerializer(serializers.Serializer):
    token = serializers.CharField()


class AcceptanceSerializer(serializers.Serializer):
    share_profile = serializers.BooleanField(default=False)


class MemberSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="user_id")
    username = serializers.CharField(source="user.username")


class KeptLinesSerializer(serializers.Serializer):
    lines = serializers.ListField(child=serializers.CharField(), read_only=True)
    until = serializers.DateTimeField(help_text="When the lines were read. Later ones stay left out.")


class GroupNoticeSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    kind = serializers.ChoiceField(GroupNotice.Kind.choices)
    content = serializers.SerializerMethodField()
    hidden = serializers.UUIDField(source="hidden_id", allow_null=True, help_text="Switch to it to show them again.")
    created_at = serializers.DateTimeField()

    def get_content(self, notice: GroupNotice) -> str:
        return groups.notice_text(notice)


class RemovalSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    conversation = serializers.UUIDField(source="conversation_id")
    agent = serializers.UUIDField(source="conversation.agent_id")
    created_at = serializers.DateTimeField()


class GroupRoutes(Routes):
    @Route("POST", "conversations/<uuid:id>/invitations/", answer=GroupInvitationSerializer, status=201)
    def invite(self, id: UUID) -> dict[str, str]:
        """Invite people to a group. The token lasts a week, or until a member is removed."""
        return {"token": groups.invitation_create(user=self.user, conversation=own_conversation(self.user, id))}

    @Route("POST", "invitations/<str:token>/accept/", body=AcceptanceSerializer, answer=ConversationSerializer)
    def accept(self, token: str) -> Conversation:
        """Join a group."""
        joined = groups.invitation_accept(user=self.user, token=token, **self.given)
        return own_conversation(self.user, joined.pk)

    @Route("GET", "conversations/<uuid:id>/members/", lists=MemberSerializer)
    def members(self, id: UUID) -> QuerySet[Membership]:
        """A conversation's members, its host first."""
        return own_conversation(self.user, id).memberships.select_related("user")

    @Route("DELETE", "conversations/<uuid:id>/members/<uuid:member_id>/")
    def remove(self, id: UUID, member_id: UUID) -> None:
        """Leave a group or, as its host, remove a member. Their words stay."""
        groups.member_remove(user=self.user, conversation=own_conversation(self.user, id), member_id=member_id)

    @Route("GET", "conversations/<uuid:id>/self-written/", answer=KeptLinesSerializer)
    def kept_lines(self, id: UUID) -> dict[str, Any]:
        """For a private agent's owner: the lines that it wrote into itself, and that this group goes without."""
        until, lines = timezone.now(), groups.lines_kept_from(self.user, own_conversation(self.user, id))
        return {"lines": [line.text for line in lines], "until": until}

    @Route("POST", "conversations/<uuid:id>/self-written/", body=KeptLinesSerializer)
    def allow_lines(self, id: UUID) -> None:
        """Let the group be told, and read, those lines."""
        groups.lines_allow(user=self.user, group=own_conversation(self.user, id), **self.given)

    @Route("GET", "conversations/<uuid:id>/notices/", lists=GroupNoticeSerializer)
    def notices(self, id: UUID) -> QuerySet[GroupNotice]:
        """What members did to a group, oldest first: who left, was removed, or hid others' messages."""
        return groups.notices_of(own_conversation(self.user, id))

    @Route("GET", "removals/", lists=RemovalSerializer)
    def removals(self) -> QuerySet[GroupNotice]:
        """The groups that the caller was removed from."""
        return groups.removals_of(self.user)

    @Route("DELETE", "removals/<uuid:id>/")
    def dismiss(self, id: UUID) -> None:
        """Dismiss the news of a removal."""
        groups.removal_dismiss(user=self.user, id=id)
