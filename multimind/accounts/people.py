"""Adding people and changing their accounts."""

from typing import Any

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from multimind.accounts.models import User


def person_create(*, username: str, administrator: bool = False) -> User:
    """The new person has no password until they follow `password_path`."""
    user = User(username=User.normalize_username(username), is_staff=administrator, is_superuser=administrator)
    user.set_unusable_password()
    if User.objects.filter(username__iexact=user.username).exists():
        raise ValidationError({"username": _("That username is taken.")})
    user.full_clean()
    user.save()
    return user


def preferences_update(*, user: User, **changes: Any) -> User:
    for name, value in changes.items():
        setattr(user, name, value)
    user.clean_fields(exclude={field.name for field in User._meta.fields} - set(changes))
    user.save(update_fields=list(changes))
    return user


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
