"""Starting points for a profile: ready sets of suggested fields, and those that a person saved with their values."""

from dataclasses import dataclass
from uuid import UUID

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils.functional import Promise
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from identities.models import Agent, ProfileTemplate
from identities.profiles.services import profile_fill, profile_of
from multimind.accounts.models import User
from multimind.database.locks import erasing, writing
from multimind.privacy.erasure import erase
from multimind.privacy.models import Erasure
from multimind.privacy.scopes import Scope
from multimind.text import one_line
from multimind.versions.models import Revision
from multimind.versions.reading import load
from multimind.versions.writing import Writer, copies, lock, revise

# The kinds of item, for erasure.
PROFILE_VALUE = "profile_value"
TEMPLATE = "profile_template"

MAX_TEMPLATES = 100
MAX_NAME = 100


@dataclass(frozen=True)
class Suggestion:
    name: str | Promise
    fields: tuple[str | Promise, ...]


SUGGESTIONS = {
    "programmer": Suggestion(
        _("Programmer"),
        (_("Programming languages"), _("Years of experience"), _("Tools and systems"), _("Current project")),
    ),
    "student": Suggestion(
        _("Student"), (_("School or year"), _("Subjects"), _("Learning goals"), _("How I learn best"))
    ),
    "patient": Suggestion(
        pgettext_lazy("a person in medical care", "Patient"),
        (_("Health conditions"), _("Medication"), _("Allergies"), _("Diet and exercise")),
    ),
    "reader": Suggestion(
        _("Reader"), (_("Favourite authors"), _("Favourite genres"), _("Reading now"), _("Feelings about spoilers"))
    ),
}


def templates_of(user: User) -> list[ProfileTemplate]:
    return load(ProfileTemplate.objects.filter(user=user).order_by("name"))


def template_of(user: User, id: UUID) -> ProfileTemplate:
    return load([get_object_or_404(ProfileTemplate, user=user, pk=id)])[0]


def template_save(*, user: User, name: str, origin: Agent | None) -> ProfileTemplate:
    """Keeps a profile's fields under a new name. What an agent wrote there still goes with its turn."""
    if not 0 < len(name := one_line(name)) <= MAX_NAME:
        raise ValidationError(gettext("A template's name needs 1 to %(limit)d characters.") % {"limit": MAX_NAME})
    with writing(user.pk):
        values = copies(profile_of(user, origin).current.entries)
        if not values:
            raise ValidationError(gettext("That profile is empty, so there is nothing to copy."))
        if ProfileTemplate.objects.filter(user=user).count() >= MAX_TEMPLATES:
            raise ValidationError(gettext("You can keep at most %(limit)d templates.") % {"limit": MAX_TEMPLATES})
        template, created = ProfileTemplate.objects.get_or_create(user=user, name=name)
        if not created:
            raise ValidationError(gettext("You already have a template called “%(name)s”.") % {"name": name})
        lock(template)
        revise(template, values, by=Writer(user))
    return template


def template_apply(*, user: User, agent: Agent | None, template_id: UUID) -> Revision:
    """Fills the fields that are still empty."""
    with writing(user.pk):
        values = copies(template_of(user, template_id).current.entries)
        return profile_fill(by=Writer(user), agent=agent, values=values)


def template_erase(*, user: User, template_id: UUID) -> Erasure:
    """Profiles that were filled from it keep their values."""
    with erasing(user.pk):
        template = template_of(user, template_id)
        values = list(template.entries.values_list("id", flat=True))
        return erase(Scope(user, items={PROFILE_VALUE: values, TEMPLATE: [template.pk]}))
