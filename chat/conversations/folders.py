"""A person's folders, and changing several of their conversations at once."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chat.models import Folder, Membership
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import writing
from multimind.privacy.erasure import erase
from multimind.privacy.scopes import Scope
from multimind.text import one_line

FOLDER = "folder"
MAX_FOLDERS = 500
MAX_SELECTED = 1000


def folders_of(user: User) -> QuerySet[Folder]:
    return Folder.objects.filter(user=user)


def folder_create(*, user: User, name: str, **fields: Any) -> Folder:
    if folders_of(user).count() >= MAX_FOLDERS:
        raise ValidationError({"name": _("You can have at most %(limit)d folders.") % {"limit": MAX_FOLDERS}})
    return folder_rename(folder=Folder(user=user, **fields), name=name)


def folder_rename(*, folder: Folder, name: str) -> Folder:
    folder.name = one_line(name)
    folder.clean_fields(exclude=["user"])
    try:
        with writing(folder.user_id):
            folder.save(update_fields=None if folder._state.adding else ["name"])
    except IntegrityError:
        raise ValidationError({"name": _("You already have a folder with this name.")}) from None
    return folder


def folder_delete(*, folder: Folder) -> None:
    """Erases the folder's name. Its conversations go back to the main list."""
    erase(Scope(folder.user, items={FOLDER: [folder.pk]}))


def conversations_mark(*, user: User, ids: Collection[UUID], **marks: Any) -> None:
    """Sets the person's own marks, such as `folder` and `archived`, on each of these conversations."""
    with writing(user.pk):
        Membership.objects.filter(user=user, conversation__in=ids).update(**marks)
        if marks.get("share_profile") is False:
            _profile_unshare(person_id=user.pk, conversation_ids=list(ids))


@lasting("profile_unshared")
def _profile_unshare(*, person_id: UUID, conversation_ids: list[UUID]) -> None:
    Membership.objects.filter(user=person_id, conversation__in=conversation_ids).update(share_profile=False)
