"""What administrators do to accounts. Each act enters the audit log, from the console and the API alike."""

from typing import Any

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.admin.models import CHANGE, LogEntry
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from multimind.accounts.models import OpenIDProvider, User
from multimind.accounts.people import password_path


def audit(by: User, subject: Model, message: str | list, action: int = CHANGE) -> None:
    """Adds to the audit log. `message` is an untranslated sentence, or a list of changed fields without values."""
    with translation.override(None):  # each reader translates it
        LogEntry.objects.log_actions(by.pk, [subject], action, message)


def check_not_self(*, by: User, user: User, changes: dict[str, Any]) -> None:
    """Refuses to let administrators shut themselves out, which also ensures that one always remains."""
    if user == by and not (changes.get("is_active", True) and changes.get("is_staff", True)):
        raise ValidationError(_("You cannot deactivate yourself or give up your own role. Ask another administrator."))


@transaction.atomic
def person_update(*, by: User, user: User, **changes: Any) -> User:
    check_not_self(by=by, user=user, changes=changes)
    audit(by, user, [{"changed": {"fields": list(changes)}}])
    if "is_staff" in changes:
        changes["is_superuser"] = changes["is_staff"]
    for name, value in changes.items():
        setattr(user, name, value)
    user.save(update_fields=list(changes))
    return user


def password_link_make(*, by: User, user: User) -> str:
    audit(by, user, gettext_noop("Made a password link."))
    return password_path(user)


@transaction.atomic
def second_factor_remove(*, by: User, user: User) -> None:
    Authenticator.objects.filter(user=user).delete()
    audit(by, user, gettext_noop("Turned off two-factor sign-in."))


@transaction.atomic
def provider_delete(*, provider: OpenIDProvider) -> None:
    """Deletes it with its connections, or a later provider of that short name could sign in to those accounts."""
    SocialAccount.objects.filter(provider=provider.slug).delete()
    provider.delete()
