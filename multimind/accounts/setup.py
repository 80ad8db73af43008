"""How a new site gets its first administrator."""

from django.db import transaction

from multimind.accounts.models import Invitation, User, default_expiry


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
