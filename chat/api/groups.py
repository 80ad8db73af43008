from uuid import UUID

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.access import own_conversation
from chat.api.conversations import ConversationSerializer, conversation_response
from chat.conversations import group_notices, groups
from chat.models import GroupNotice
from multimind.web.api import caller, listed, validated


class GroupInvitationSerializer(serializers.Serializer):
    token = serializers.CharField()


class AcceptanceSerializer(serializers.Serializer):
    share_profile = serializers.BooleanField(default=False)


class MemberSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="user_id")
    username = serializers.CharField(source="user.username")


class GroupInvitations(APIView):
    @extend_schema(request=None, responses={201: GroupInvitationSerializer})
    def post(self, request: Request, id: UUID) -> Response:
        """Invite people to a group. The token lasts a week, or until a member is removed."""
        token = groups.invitation_create(user=caller(request), conversation=own_conversation(request.user, id))
        return Response({"token": token}, 201)


class Accept(APIView):
    @extend_schema(request=AcceptanceSerializer, responses=ConversationSerializer)
    def post(self, request: Request, token: str) -> Response:
        """Join a group."""
        joined = groups.invitation_accept(
            user=caller(request), token=token, **validated(AcceptanceSerializer, request.data)
        )
        return conversation_response(request, joined.pk)


class Members(GenericAPIView):
    @extend_schema(responses=MemberSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """A conversation's members, its host first."""
        return listed(request, own_conversation(request.user, id).memberships.select_related("user"), MemberSerializer)


class OneMember(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID, member_id: UUID) -> Response:
        """Leave a group or, as its host, remove a member. Their words stay."""
        groups.member_remove(user=caller(request), conversation=own_conversation(request.user, id), member_id=member_id)
        return Response(status=204)


class KeptLinesSerializer(serializers.Serializer):
    lines = serializers.ListField(child=serializers.CharField(), read_only=True)
    until = serializers.DateTimeField(help_text="When the lines were read. Later ones stay left out.")


class KeptLines(APIView):
    @extend_schema(responses=KeptLinesSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """For a private agent's owner: the lines that it wrote into itself, and that this group goes without."""
        until, lines = timezone.now(), groups.lines_kept_from(caller(request), own_conversation(request.user, id))
        return Response(KeptLinesSerializer({"lines": [line.text for line in lines], "until": until}).data)

    @extend_schema(request=KeptLinesSerializer, responses={204: None})
    def post(self, request: Request, id: UUID) -> Response:
        """Let the group be told, and read, those lines."""
        group = own_conversation(request.user, id)
        groups.lines_allow(user=caller(request), group=group, **validated(KeptLinesSerializer, request.data))
        return Response(status=204)


class GroupNoticeSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    kind = serializers.ChoiceField(GroupNotice.Kind.choices)
    content = serializers.SerializerMethodField()
    hidden = serializers.UUIDField(source="hidden_id", allow_null=True, help_text="Switch to it to show them again.")
    created_at = serializers.DateTimeField()

    def get_content(self, notice: GroupNotice) -> str:
        return group_notices.wording(notice)


class RemovalSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    conversation = serializers.UUIDField(source="conversation_id")
    agent = serializers.UUIDField(source="conversation.agent_id")
    created_at = serializers.DateTimeField()


class Notices(GenericAPIView):
    @extend_schema(responses=GroupNoticeSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """What members did to a group, oldest first: who left, was removed, or hid others' messages."""
        return listed(request, group_notices.notices_of(own_conversation(request.user, id)), GroupNoticeSerializer)


class Removals(GenericAPIView):
    @extend_schema(responses=RemovalSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The groups that the caller was removed from."""
        return listed(request, group_notices.removals_of(caller(request)), RemovalSerializer)


class OneRemoval(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Dismiss the news of a removal."""
        group_notices.removal_dismiss(user=caller(request), id=id)
        return Response(status=204)
