"""Who may sign up, the first administrator included. An invitation's link leaves its token in the session."""

from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from multimind.accounts.models import Invitation, SitePolicy, User, default_expiry

SESSION_KEY = "invitation"


def has_administrator() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


@transaction.atomic
def first_administrator_path() -> str | None:
    """The secret link that creates an administrator, while there is none. Every process gets the same one."""
    links = Invitation.objects.filter(for_first_administrator=True)
    if has_administrator():
        links.delete()
        return None
    links.update(expires_at=default_expiry())
    return (links.first() or Invitation.objects.create(for_first_administrator=True)).path


def usable_invitations() -> QuerySet[Invitation]:
    invitations = Invitation.objects.filter(expires_at__gt=timezone.now())
    if SitePolicy.current().sign_up == SitePolicy.SignUp.CLOSED:
        invitations = invitations.filter(for_first_administrator=True)
    return invitations.filter(for_first_administrator=False) if has_administrator() else invitations


def held_invitation(request: HttpRequest) -> Invitation | None:
    return usable_invitations().filter(token=request.session.get(SESSION_KEY, "")).first()


def may_sign_up(request: HttpRequest) -> bool:
    return SitePolicy.current().sign_up == SitePolicy.SignUp.OPEN or held_invitation(request) is not None


@transaction.atomic
def admit(*, request: HttpRequest, user: User) -> bool:
    """Saves a newcomer and spends their invitation. Returns False if someone else took its last use first."""
    invitation = usable_invitations().select_for_update().filter(token=request.session.pop(SESSION_KEY, "")).first()
    if invitation:
        user.is_staff = user.is_superuser = invitation.for_first_administrator
        user.role_id = invitation.role_id
        invitation.uses_left -= 1
        if invitation.uses_left:
            invitation.save(update_fields=["uses_left"])
        else:
            invitation_delete(invitation=invitation)
    elif SitePolicy.current().sign_up != SitePolicy.SignUp.OPEN:
        return False
    user.save()
    return True


@transaction.atomic
def invitation_delete(*, invitation: Invitation) -> None:
    """Deletes it, and takes its label out of the audit log, since a label may be someone's name."""
    invitation.label = ""
    LogEntry.objects.filter(object_id=str(invitation.pk)).update(object_repr=str(invitation))
    invitation.delete()
