"""Who is in a group conversation."""

from datetime import datetime, timedelta
from uuid import UUID

from django.core import signing
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import F
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.conversations import branches
from chat.conversations.context import TurnContext
from chat.conversations.group_notices import removals_of, tell, tell_of_leaving
from chat.models import Conversation, GroupNotice, Membership
from identities.agents.choices import meet
from identities.agents.files import require_owner
from memory.models import GroupLoan
from memory.workspace.folder import self_written
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import writing
from multimind.errors import NotAllowed
from multimind.versions.models import Entry

INVITATION_LIFE = timedelta(days=7)
MAX_MEMBERS = 100
_SALT = "chat.groups.invitation"


def is_host(user: User, conversation: Conversation) -> bool:
    return conversation.memberships.values_list("user", flat=True).first() == user.pk


def require_host(user: User, conversation: Conversation) -> None:
    if not is_host(user, conversation):
        raise PermissionDenied(_("Only the group's host can do that."))


def invitation_create(*, user: User, conversation: Conversation) -> str:
    """A token for anyone on this site who is given it. It lasts a week, or until a member is removed."""
    if not conversation.group:
        raise ValidationError(_("Only a group conversation takes more people."))
    require_host(user, conversation)
    return signing.dumps([conversation.pk.hex, conversation.invitation_round], salt=_SALT)


def invited_to(user: User, token: str) -> Conversation:
    try:
        id, round = signing.loads(token, salt=_SALT, max_age=INVITATION_LIFE)
        standing = Conversation.objects.exclude(memberships=None).select_related("agent")
        group = standing.get(pk=id, invitation_round=round)
    except (signing.BadSignature, Conversation.DoesNotExist):
        raise Http404(_("This invitation no longer works. Ask for a new link.")) from None
    if not group.agent.is_allowed_to(user):
        raise NotAllowed(_("Your role does not allow this group's agent. An administrator can allow a published one."))
    return group


def invitation_accept(*, user: User, token: str, share_profile: bool = False) -> Conversation:
    conversation = invited_to(user, token)
    with writing(user.pk):
        branches.hold(conversation)
        if conversation.memberships.exclude(user=user).count() >= MAX_MEMBERS:
            raise ValidationError(_("A group has at most %(limit)d members.") % {"limit": MAX_MEMBERS})
        meet(user, conversation.agent)
        removals_of(user).filter(conversation=conversation).update(dismissed=True)
        _membership, is_new = Membership.objects.update_or_create(
            conversation=conversation, user=user, defaults={"share_profile": share_profile}
        )
        if is_new:
            tell(conversation, user, GroupNotice.Kind.JOINED)
    return conversation


def member_remove(*, user: User, conversation: Conversation, member_id: UUID) -> None:
    """Someone leaves, or the host removes them. Their words stay, and stay theirs to export or forget."""
    with writing(user.pk):
        branches.hold(conversation)
        if member_id != user.pk:
            require_host(user, conversation)
        elif conversation.memberships.count() == 1:
            raise ValidationError(_("You are the only member. Delete the conversation instead."))
        membership = get_object_or_404(conversation.memberships.select_related("user"), user=member_id)
        _membership_end(person_id=member_id, conversation_id=conversation.pk, removed=member_id != user.pk)
        tell_of_leaving(
            conversation, membership.user, GroupNotice.Kind.LEFT if member_id == user.pk else GroupNotice.Kind.REMOVED
        )


@lasting("group_left")
def _membership_end(*, person_id: UUID, conversation_id: UUID, removed: bool) -> None:
    """A removal also ends the invitations. The last member stays, or nobody could delete the group."""
    members = Membership.objects.filter(conversation=conversation_id)
    if members.exclude(user=person_id).exists():
        members.filter(user=person_id).delete()
    GroupLoan.objects.filter(fact__user=person_id, conversation_id=conversation_id).update(ended=True)
    if removed:
        Conversation.objects.filter(pk=conversation_id).update(invitation_round=F("invitation_round") + 1)


def lines_kept_from(user: User, group: Conversation) -> list[Entry]:
    """For a private agent's owner: what it wrote into its files and persona, and this group has not been allowed."""
    if group.agent.owner_id != user.pk:
        return []
    left_out = TurnContext(user, group).texts.left_out
    return [line for _place, lines in self_written(user, group.agent) for line in lines if line.id in left_out]


def lines_allow(*, user: User, group: Conversation, until: datetime) -> None:
    """Lets the group be told, and read, the lines that the agent had written by then."""
    require_owner(user, group.agent)
    Conversation.objects.filter(pk=group.pk).update(agent_shown_at=min(until, timezone.now()))
