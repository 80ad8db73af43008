"""Who is in a group conversation, and what its members are told when one of them changes it."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.core import signing
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Exists, F, OuterRef, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.conversations import branches
from chat.conversations.context import TurnContext
from chat.models import Conversation, GroupNotice, Membership, Message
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

Kind = GroupNotice.Kind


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
            tell(conversation, user, Kind.JOINED)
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
        tell_of_leaving(conversation, membership.user, Kind.LEFT if member_id == user.pk else Kind.REMOVED)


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


def would_hide(user: User, message: Message) -> list[str]:
    """The other people whose messages would leave the page if the branch changed at this message."""
    if not message.conversation.group:
        return []
    shared = (
        [message.position] if message.current else [m.position + 1 for m in branches.ancestors(message, 0) if m.current]
    )
    later = message.conversation.messages.filter(current=True, position__gte=max(shared, default=0)).exclude(user=user)
    return list(later.order_by("user__username").values_list("user__username", flat=True).distinct())


def tell_of_hidden(user: User, conversation: Conversation, moved: Collection[UUID]) -> None:
    """Tells a group if other people's turns are among those that were `moved` off its branch."""
    hidden = conversation.messages.filter(current=False, source__in=moved).exclude(user=user)
    if conversation.group and (last := hidden.exclude(left_at=None).order_by("left_at", "position").last()):
        tell(conversation, user, Kind.HID, hidden_id=last.pk)


def silences_agent(conversation: Conversation, member_id: UUID) -> bool:
    """Whether the agent stops answering in this group once the member is gone."""
    return conversation.agent.owner_id == member_id and not conversation.agent.published


def tell_of_leaving(conversation: Conversation, member: User, kind: Kind = Kind.LEFT, *, named: bool = True) -> None:
    """Tells a group that a member has gone. Someone who erased their part is not `named`."""
    tell(conversation, member if named else None, kind)
    if silences_agent(conversation, member.pk):
        tell(conversation, None, Kind.ENDED)


def tell(conversation: Conversation, user: User | None, kind: Kind, **more: Any) -> None:
    GroupNotice.objects.create(conversation=conversation, user=user, kind=kind, **more)
    conversation.memberships.exclude(user=user).update(unread=True)


def notices_of(conversation: Conversation) -> QuerySet[Any]:
    """A group's notices, oldest first, each with whether what it hid `is_hidden` still."""
    hidden = Message.objects.filter(pk=OuterRef("hidden_id"), current=False)
    return conversation.notices.select_related("user").annotate(is_hidden=Exists(hidden))


def notice_text(notice: GroupNotice) -> str:
    words = {"name": notice.user and notice.user.username, "agent": notice.conversation.agent.name}
    match notice.kind:
        case Kind.HID:
            return _("%(name)s changed an earlier turn, which moved later messages to another branch.") % words
        case Kind.JOINED:
            return _("%(name)s joined the group.") % words
        case Kind.RENAMED:
            return _("%(name)s renamed the group.") % words
        case Kind.REMOVED:
            return _("The host removed %(name)s from the group.") % words
        case Kind.ENDED:
            return _("%(agent)s no longer answers here: it is private, and its owner has left.") % words
    return _("%(name)s left the group.") % words if notice.user else _("A member left, and took their messages along.")


def removals_of(user: User) -> QuerySet[GroupNotice]:
    """The notices that the person was removed from a group, until they dismiss them."""
    return GroupNotice.objects.filter(user=user, kind=Kind.REMOVED, dismissed=False).select_related(
        "conversation__agent"
    )


def removal_dismiss(*, user: User, id: UUID) -> None:
    notice = get_object_or_404(removals_of(user), pk=id)
    notice.dismissed = True
    notice.save(update_fields=["dismissed"])
