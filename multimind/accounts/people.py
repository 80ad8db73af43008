"""Adding people and changing their accounts."""

from typing import Any
from uuid import UUID

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from multimind.accounts.models import User, time_zones
from multimind.database.choices import lasting

# Sent with `user` and the `old` zone, for the apps above this one that keep times on the person's clock.
zone_changed = Signal()


def person_create(*, username: str, administrator: bool = False) -> User:
    """Adds a person, who has no password until they follow `password_path`."""
    user = User(username=free_username(username), is_staff=administrator, is_superuser=administrator)
    user.set_unusable_password()
    user.full_clean()
    user.save()
    return user


def free_username(username: str, *, keeper: User | None = None) -> str:
    """The name as it is stored. It refuses one that is taken in any letter case, since signing in ignores case."""
    username = User.normalize_username(username)
    if User.objects.filter(username__iexact=username).exclude(pk__in=[keeper.pk] if keeper else []).exists():
        raise ValidationError(_("That username is taken."))
    return username


def preferences_update(*, user: User, **changes: Any) -> User:
    for name, value in changes.items():
        setattr(user, name, value)
    user.clean_fields(exclude={field.name for field in User._meta.fields} - set(changes))
    with transaction.atomic():
        people = User.objects.select_for_update(no_key=True, of=["self"])
        old = people.get(pk=user.pk).zone if "timezone" in changes else user.zone
        user.save(update_fields=list(changes))
        if changes.get("memory_enabled") is False:
            _memory_switch_off(person_id=user.pk)
        if changes.get("stand_ins"):
            _stand_ins_switch_on(person_id=user.pk)
        if user.zone != old:
            zone_changed.send(User, user=user, old=old)
    return user


@lasting("memory_switched_off")
def _memory_switch_off(*, person_id: UUID) -> None:
    User.objects.filter(pk=person_id).update(memory_enabled=False)


@lasting("stand_ins_switched_on")
def _stand_ins_switch_on(*, person_id: UUID) -> None:
    User.objects.filter(pk=person_id).update(stand_ins=True)


def adopt_browser_preferences(*, request: HttpRequest, user: User) -> None:
    """Fills in what the person has not chosen, since background jobs have no browser to ask."""
    changes = {}
    if not user.language:
        changes["language"] = translation.get_language_from_request(request)
    if not user.last_login and user.timezone == "UTC" and request.COOKIES.get("time_zone") in time_zones():
        changes["timezone"] = request.COOKIES["time_zone"]
    preferences_update(user=user, **changes)


def activate_preferences(user: User) -> None:
    """Puts the rest of this request in the person's language and time zone."""
    if user.language:
        translation.activate(user.language)
    timezone.activate(user.zone)


def password_path(user: User) -> str:
    """A link that sets the person's password, once."""
    parts = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    # Naming the table spares `createuser` from importing every app's views.
    return reverse("account_reset_password_from_key", urlconf="multimind.accounts.urls", kwargs=parts)


def shareable(request: HttpRequest, path: str) -> str:
    """The address to give someone else, even if this request came by another."""
    return settings.SITE_URL.rstrip("/") + path if settings.SITE_URL else request.build_absolute_uri(path)
