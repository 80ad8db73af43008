"""The single facts, profile fields and documents that a person keeps local."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q
from django.http import Http404

from chat.conversations.context import TurnContext
from chat.library.models import Document
from chat.library.services import DOCUMENT
from chat.models import Conversation
from identities.models import Agent, Profile
from identities.profiles.fields import label_of
from identities.profiles.visible import visible_profile_of
from identities.stores import FILE_LINE, PROFILE_VALUE
from memory.models import Fact
from multimind.accounts.models import User
from multimind.database.choices import lasting
from multimind.database.locks import writing
from multimind.versions.models import Entry

KINDS = (PROFILE_VALUE, Fact.KIND, DOCUMENT, FILE_LINE)


@dataclass(frozen=True)
class Markable:
    kind: str
    id: UUID
    text: str
    kept_local: bool


def choices_of(user: User, agent: Agent) -> list[Markable]:
    """What the agent may be told now, and the person can mark, with its own lines that outlasted a local turn."""
    fields, facts = visible_profile_of(user, agent).entries, Fact.objects.of(user, agent).unreplaced()
    lines = (e for e in TurnContext(user, Conversation(agent=agent)).texts.entries if e.kept_local and e not in fields)
    documents = Document.objects.kept().filter(user=user, agent=agent)
    return [
        *(Markable(PROFILE_VALUE, e.pk, f"{label_of(e.name)}: {e.text}", e.kept_local) for e in fields),
        *(Markable(Fact.KIND, fact.pk, fact.text, fact.kept_local) for fact in facts),
        *(Markable(DOCUMENT, document.pk, document.name, document.kept_local) for document in documents),
        *(Markable(FILE_LINE, line.pk, line.text, True) for line in lines if line.user_id == user.pk),
    ]


def mark_set(*, user: User, agent: Agent, id: UUID, kept_local: bool) -> None:
    """Keeps one thing local, or lifts that mark. It holds for a fact's other wordings, and a field's other values."""
    facts = Fact.objects.of(user, agent)
    profiles = Profile.objects.filter(Q(agent=agent) | Q(agent=None), user=user)
    field = Entry.objects.filter(pk=id, versioned__in=profiles.values("pk"))
    kinds = (
        facts.filter(lineage__in=facts.filter(pk=id).values("lineage")),
        Entry.objects.filter(versioned__in=field.values("versioned"), name__in=field.values("name")),
        Document.objects.kept().filter(user=user, agent=agent, pk=id),
        Entry.objects.filter(user=user, pk=id),
    )
    with writing(user.pk):
        if (marked := next((rows for rows in kinds if rows.exists()), None)) is None:
            raise Http404
        if kept_local:
            _keep_local(person_id=user.pk, ids=list(marked.values_list("pk", flat=True)))
        else:
            marked.update(kept_local=False)


@lasting("kept_local")
def _keep_local(*, person_id: UUID, ids: list[UUID]) -> None:
    for model in (Fact, Entry, Document):
        model._default_manager.filter(user=person_id, pk__in=ids).update(kept_local=True)
