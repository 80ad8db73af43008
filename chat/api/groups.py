"""Groups, and the routes of facts that involve them, since `memory` knows nothing of groups."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from rest_framework import serializers

from chat.access import own_conversation
from chat.api.conversations import ConversationSerializer
from chat.conversations import groups
from chat.conversations.loans import fact_lend_to_groups, facts_lent_to
from chat.models import Conversation, GroupNotice, Membership
from identities.access import known_agent
from memory.api.facts import FactRemovalSerializer, FactSerializer, NewFactSerializer, with_details
from memory.facts import lending, services
from memory.models import Fact
from multimind.privacy.models import Erasure
from multimind.web.routes import Route, Routes

MAX_BORROWERS = 200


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


class AnyFactChangeSerializer(NewFactSerializer):
    lent_to = serializers.ListField(
        child=serializers.UUIDField(), max_length=MAX_BORROWERS, help_text="The other agents that may be told it."
    )
    lent_to_groups = serializers.ListField(
        child=serializers.UUIDField(),
        max_length=MAX_BORROWERS,
        help_text="The group conversations whose agent and members may be told it.",
    )


class GroupFactSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    text = serializers.CharField()
    said_at = serializers.DateTimeField(source="as_of")
    username = serializers.CharField(source="user.username", help_text="Whose it is.")


class LoanRoutes(Routes):
    @Route("PATCH", "agents/<uuid:id>/facts/<uuid:fact_id>/", body=AnyFactChangeSerializer, answer=FactSerializer)
    @transaction.atomic
    def change(self, id: UUID, fact_id: UUID) -> Fact:
        """Lends, pins or corrects a fact. With new words or a new date it has a new id."""
        user, agent = self.user, known_agent(self.user, id)
        fact = get_object_or_404(Fact.objects.of(user, agent).distinct_statements(), pk=fact_id)
        if "lent_to_groups" in self.changes:
            fact_lend_to_groups(user=user, fact=fact, to=self.changes.pop("lent_to_groups"))
        if "lent_to" in self.changes:
            lending.fact_lend(user=user, agent=agent, fact_id=fact_id, to=self.changes.pop("lent_to"))
        if "pinned" in self.changes:
            services.fact_pin(user=user, agent=agent, fact_id=fact_id, pinned=self.changes.pop("pinned"))
        if self.changes:
            fact = services.fact_correct(user=user, agent=agent, fact_id=fact_id, **self.changes)
        return with_details(fact)

    @Route("DELETE", "agents/<uuid:id>/facts/<uuid:fact_id>/", answer=FactRemovalSerializer)
    def erase(self, id: UUID, fact_id: UUID) -> Erasure:
        """Erases a fact, and brings back any that it replaced. Its words leave recall, and stay in the chat."""
        return services.fact_remove(user=self.user, agent=known_agent(self.user, id), fact_id=fact_id)

    @Route("GET", "conversations/<uuid:id>/facts/", lists=GroupFactSerializer)
    def of_group(self, id: UUID) -> QuerySet[Fact]:
        """The facts that a group's members have lent it."""
        return facts_lent_to(own_conversation(self.user, id).pk)
