from collections import Counter
from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from identities.models import Profile, ProfileTemplate
from identities.profiles import user_md
from identities.profiles.fields import label_of
from identities.profiles.profile_templates import PROFILE_VALUE, TEMPLATE
from identities.stores.folders import readable_folder
from multimind.accounts.models import User
from multimind.privacy.export import text_file
from multimind.privacy.models import Kept, Level
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, Match, register
from multimind.privacy.scopes import NOTHING, Scope
from multimind.privacy.topics import Topic
from multimind.text import listed
from multimind.versions.models import Entry, EntrySource, Revision, VersionedText
from multimind.versions.reading import load
from multimind.versions.reverting import bring_back_older
from multimind.versions.stores import TextStore, entries_to_erase, texts_file, ties, versioned_holdings

# Matches the ties of values that the person copied from one agent's profile to anywhere else.
_COPIED = ~Q(Exists(Profile.objects.filter(pk=OuterRef("entry__versioned"), agent=OuterRef("source__agent_id"))))


@register
class ProfileStore(TextStore):
    models = (Profile, ProfileTemplate, VersionedText, Entry, EntrySource, Revision)  # the last four are every text's
    kinds = {PROFILE_VALUE: _("Profile details")}
    searchable = (PROFILE_VALUE,)
    entry_kind = PROFILE_VALUE

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        yield ErasableRows("", _kept_ties(scope))
        whole = Profile.objects.filter(scope.everything(), user=scope.user)
        yield from versioned_holdings(PROFILE_VALUE, _values_to_erase(scope), whole, _labelled)
        templates = ProfileTemplate.objects.filter(user=scope.user)
        yield ErasableRows(
            "", templates if scope.level == Level.ACCOUNT else templates.filter(pk__in=scope.picked(TEMPLATE))
        )

    def erase(self, scope: Scope) -> Counter[str]:
        """Erases values, and takes their names out of the marks too, since a name can be as telling as a value.

        A shared field takes its ticks along, or a later one of the same name would be shared unasked.
        """
        profiles = Profile.objects.filter(user=scope.user).values("id")
        names = Entry.objects.filter(versioned__in=profiles).values_list("name", flat=True)
        before, shared_before = set(names.all()), _shared_names(scope.user)
        if scope.level != Level.ACCOUNT and not scope.keeps_copies:
            bring_back_older(Entry.objects.filter(pk__in=ties(Profile, scope).filter(_COPIED).values("entry")))
        counts = super().erase(scope)
        gone, unshared = before - set(names.all()), shared_before - _shared_names(scope.user)
        if gone or unshared:
            for revision in Revision.objects.filter(versioned__in=profiles).exclude(marks={}):
                marks = {mark: [name for name in listed if name not in gone] for mark, listed in revision.marks.items()}
                marks["inherit"] = [name for name in marks.get("inherit", ()) if name not in unshared]
                revision.marks = {mark: listed for mark, listed in marks.items() if listed}
                revision.save(update_fields=["marks"])
        return counts

    def effects(self, scope: Scope) -> Iterator[Effect]:
        if scope.level == Level.ACCOUNT:
            return
        values = _values_to_erase(scope)
        for words in _places(scope, values):
            yield Effect(gettext("%(place)s changes: %(fields)s.") % words)
        for words in _inheritors(scope, values):
            yield Effect(
                gettext("%(agent)s sees this in your shared profile, and so loses it too: %(fields)s.") % words
            )
        copies = Entry.objects.filter(pk__in=_kept_ties(scope).values("entry")).exclude(pk__in=values)
        for words in _places(scope, copies):
            yield Effect(gettext("%(place)s keeps what you copied there: %(fields)s.") % words, stays=True)

    def kept(self, scope: Scope) -> Iterator[Kept]:
        if _kept_ties(scope).exists():
            yield Kept.COPIES

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        yield from super().search(user, topic)
        saved = Entry.objects.filter(versioned__profiletemplate__user=user)
        yield from topic.matches(PROFILE_VALUE, saved, "name", "text", agent=None)

    def export(self, user: User) -> Iterator[ExportFile]:
        profiles = load(Profile.objects.filter(user=user, version__gt=0).select_related("agent").order_by("created_at"))
        yield texts_file("profiles.jsonl", profiles, user, "agent_id")
        yield texts_file("profile-templates.jsonl", ProfileTemplate.objects.filter(user=user), user, "name")
        for profile in profiles:
            folder = readable_folder(profile.agent) if profile.agent else "readable"
            markdown = user_md.render(profile.current.fields, chinese=user.language == "zh-hans")
            yield text_file(f"{folder}/{user_md.PATH}", [markdown])


def _labelled(value: Entry) -> str:
    return f"{label_of(value.name)}: {value.text}"


def _shared_names(user: User) -> set[str]:
    return {name for shared in load(Profile.objects.filter(user=user, agent=None)) for name in shared.current.fields}


def _kept_ties(scope: Scope) -> QuerySet[EntrySource]:
    return (ties(Profile, scope) | ties(ProfileTemplate, scope)).filter(_kept(scope))


def _kept(scope: Scope) -> Q:
    return _COPIED if scope.keeps_copies else NOTHING


def _values_to_erase(scope: Scope) -> QuerySet[Entry]:
    in_profiles, in_templates = (
        entries_to_erase(PROFILE_VALUE, model, scope, kept=_kept(scope)) for model in (Profile, ProfileTemplate)
    )
    return in_profiles | in_templates


def _places(scope: Scope, values: QuerySet[Entry]) -> Iterator[dict[str, str]]:
    """For each profile or template that holds some of these values, its name and theirs."""
    with_values = {"user": scope.user, "pk__in": values.values("versioned")}
    profiles = Profile.objects.filter(**with_values).exclude(scope.everything()).select_related("agent")
    templates = ProfileTemplate.objects.filter(**with_values)
    texts: list[Profile | ProfileTemplate] = [*profiles.order_by("created_at"), *templates.order_by("name")]
    for versioned in texts:
        names = values.filter(versioned=versioned.id).order_by("name").values_list("name", flat=True).distinct()
        yield {"place": _name_of(versioned), "fields": listed(map(label_of, names))}


def _name_of(versioned: Profile | ProfileTemplate) -> str:
    if isinstance(versioned, ProfileTemplate):
        return gettext("The template “%(name)s”") % {"name": versioned.name}
    if versioned.agent:
        return gettext("Your profile with %(agent)s") % {"agent": versioned.agent.name}
    return gettext("Your shared profile")


def _inheritors(scope: Scope, values: QuerySet[Entry]) -> Iterator[dict[str, str]]:
    """For each agent that is shown some of these values through the shared profile, its name and theirs."""
    shared = Profile.objects.filter(user=scope.user, agent=None).values("id")
    going = set(values.filter(versioned__in=shared).values_list("name", flat=True))
    for profile in load(Profile.objects.filter(user=scope.user).select_related("agent")):
        if profile.agent and (seen := [name for name in profile.current.marks.get("inherit", ()) if name in going]):
            yield {"agent": profile.agent.name, "fields": listed(map(label_of, seen))}
