"""What a person typed about their agents and templates, outside any file. Forgetting it leaves the thing itself."""

from collections.abc import Iterator

from django.db.models import CharField, QuerySet, Value
from django.db.models.functions import Cast, Concat, Left
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from identities.models import Agent, ProfileTemplate
from multimind.accounts.models import User
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, Match, Origin, Store, earliest, register
from multimind.privacy.scopes import Scope
from multimind.privacy.topics import Topic

AGENT_NAME = "agent_name"
TEMPLATE_NAME = "template_name"
AGENT_FIELDS = {AGENT_NAME: "name", "agent_description": "description", "agent_greeting": "greeting"}


@register
class NameStore(Store):
    """Finds and blanks these fields. The stores of agents and profiles export the rows, and erase them whole."""

    models = ()
    kinds = {
        AGENT_NAME: _("Agents' names"),
        "agent_description": _("Agents' descriptions"),
        "agent_greeting": _("Agents' greetings"),
        TEMPLATE_NAME: _("Templates' names"),
    }
    searchable = tuple(kinds)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        for kind, field in AGENT_FIELDS.items():
            blanked = {field: gettext("Unnamed agent") if kind == AGENT_NAME else ""}
            yield ErasableRows(kind, _picked(scope, kind).exclude(**blanked), field, blanked)
        # No two of a person's templates may share a name.
        numbered = Concat(Value(gettext("Template") + " "), Left(Cast("pk", CharField()), 8))
        templates = ProfileTemplate.objects.filter(user=scope.user, pk__in=scope.picked(TEMPLATE_NAME))
        yield ErasableRows(TEMPLATE_NAME, templates.exclude(name=numbered), "name", {"name": numbered})

    def effects(self, scope: Scope) -> Iterator[Effect]:
        for agent in _picked(scope, AGENT_NAME):
            yield Effect(gettext("%(agent)s stays, and becomes “Unnamed agent”.") % {"agent": agent.name})
        for agent in _picked(scope, *AGENT_FIELDS).filter(published=True):
            text = gettext("%(agent)s is published, so it changes for everyone who talks to it.")
            yield Effect(text % {"agent": agent.name})

    def origins(self, scope: Scope) -> Iterator[Origin]:
        yield from earliest(_picked(scope, *AGENT_FIELDS), "pk")

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        for kind, field in AGENT_FIELDS.items():
            yield from topic.matches(kind, Agent.objects.owned_by(user).exclude(**{field: ""}), field, agent="pk")
        yield from topic.matches(TEMPLATE_NAME, ProfileTemplate.objects.filter(user=user), "name", agent=None)

    def export(self, user: User) -> Iterator[ExportFile]:
        yield from ()


def _picked(scope: Scope, *kinds: str) -> QuerySet[Agent]:
    return Agent.objects.owned_by(scope.user).filter(pk__in=[id for kind in kinds for id in scope.picked(kind)])
