"""Erasing what one import added, and nothing that has been added since."""

from collections import defaultdict
from dataclasses import dataclass, replace
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from chat.canvases.models import Canvas
from chat.canvases.services import CANVAS
from chat.conversations.folders import FOLDER, folders_of
from chat.imports.models import UNDONE_REVISION, Addition, Import
from chat.imports.stores import UNDONE_IMPORT
from chat.library.models import Document as LibraryDocument
from chat.library.services import DOCUMENT
from chat.models import Conversation, Membership, Message
from identities.agents.services import agent_scope
from identities.models import Agent, AgentFile, Profile, ProfileTemplate
from identities.stores import FILE
from memory.facts.erasing import facts_to_erase
from memory.models import Block, Evidence, Fact, FactSource, Insight, Notebook
from multimind.database.choices import lasting
from multimind.database.locks import erasing, writing
from multimind.outbound.standins.words import HIDDEN_WORD
from multimind.privacy.erasure import ErasurePreview, erase, preview
from multimind.privacy.models import Cause
from multimind.privacy.scopes import CONVERSATION, TURN, Scope
from multimind.versions.models import Author, Revision, VersionedText
from multimind.versions.reading import fill
from multimind.versions.stores import entry_kinds
from multimind.versions.writing import Writer, copies, lock, revise


@dataclass(frozen=True)
class TextUndo:
    """What undoing an import does to one profile, file, block or set of notes."""

    versioned: VersionedText
    entry_ids: set[UUID]  # those that go
    replaced: Revision | None  # the version that comes back
    is_emptied: bool


@dataclass(frozen=True)
class UndoPlan:
    agents: list[Agent]  # those that go whole
    texts: list[TextUndo]
    scope: Scope


def undo_plan(run: Import) -> UndoPlan:
    """What `additions_erase` would do now."""
    ours = set(_ids(run, Addition.Kind.REVISION))
    items: dict[str, list[UUID]] = defaultdict(list, {UNDONE_IMPORT: [run.pk]})
    items[TURN] = list(_turns(run).distinct())
    touched = Conversation.objects.filter(pk__in=run.additions.values("conversation_id"))
    items[CONVERSATION] = list(touched.exclude(Exists(_other_messages(run))).values_list("pk", flat=True))
    staying = Membership.objects.filter(folder=OuterRef("pk")).exclude(conversation__in=items[CONVERSATION])
    emptied = folders_of(run.user).filter(~Exists(staying), pk__in=_ids(run, Addition.Kind.FOLDER))
    items[FOLDER] = list(emptied.values_list("pk", flat=True))
    items[Insight.KIND] = list(_ids(run, Addition.Kind.INSIGHT))
    items[Fact.KIND] = list(_ids(run, Addition.Kind.FACT))
    items[DOCUMENT] = list(_ids(run, Addition.Kind.DOCUMENT))
    items[HIDDEN_WORD] = list(_ids(run, Addition.Kind.WORD))
    texts = []
    for model, kind in entry_kinds().items():
        for versioned in model._default_manager.filter(revisions__in=ours).distinct():
            texts.append(undo := _text_undo(run, versioned, ours))
            items[kind] += undo.entry_ids
    items[FILE], items[CANVAS] = _emptied(texts, AgentFile), _emptied(texts, Canvas)
    agents = [agent for agent in _imported_agents(run) if not _is_in_use(run, agent)]
    return UndoPlan(agents, texts, Scope(run.user, items=dict(items), cause=Cause.IMPORT_UNDONE))


def undo_preview(run: Import) -> tuple[list[str], ErasurePreview]:
    """For each agent that the import reached, whether it goes or stays; and what would be erased."""
    reached = Agent.objects.filter(pk__in=run.additions.values("agent_id")).order_by("name")
    gone = _("The agent “%(name)s” will be deleted.")
    kept = _("The agent “%(name)s” will stay, without what this import gave it.")
    with writing(run.user_id):
        _spare_corrections(run)
        plan = undo_plan(run)
        shown = (
            [(gone if agent in plan.agents else kept) % {"name": agent.name} for agent in reached],
            preview(plan.scope),
        )
        transaction.set_rollback(True)
    return shown


def _spare_corrections(run: Import) -> None:
    """Unties from the import the facts and insights that the person has since put in their own words."""
    scope, since = undo_plan(run).scope, Q(created_at__gt=run.created_at)
    facts = facts_to_erase(scope).filter(since, own_words=True, replaced_by=None)
    insights = Insight.objects.to_erase(scope).filter(since, corrected=True, retired_at=None)
    if ids := [*facts.values_list("pk", flat=True), *insights.values_list("pk", flat=True)]:
        _untie(person_id=run.user_id, ids=ids)


@lasting("corrections_kept")
def _untie(*, person_id: UUID, ids: list[UUID]) -> None:
    Fact.objects.filter(pk__in=ids).update(turn=None, quote="", lineage=F("pk"))
    Insight.objects.filter(pk__in=ids).update(lineage=F("pk"))
    FactSource.objects.filter(fact__in=ids).delete()
    Evidence.objects.filter(insight__in=ids).delete()


def additions_erase(run: Import) -> None:
    with erasing(run.user_id):
        _spare_corrections(run)
        plan = undo_plan(run)
        for undo in plan.texts:
            if undo.replaced:
                _bring_back(run, undo.versioned, undo.replaced)
        Revision.objects.filter(pk__in=_ids(run, Addition.Kind.REVISION), source_id=None).update(taken_back=True)
        for agent in plan.agents:
            erase(replace(agent_scope(run.user, agent), cause=Cause.IMPORT_UNDONE))
        erase(plan.scope)
        ProfileTemplate.objects.filter(pk__in=_emptied(plan.texts, ProfileTemplate)).delete()


def _ids(run: Import, kind: Addition.Kind) -> QuerySet:
    return run.additions.filter(kind=kind).values_list("object_id", flat=True)


def _turns(run: Import) -> QuerySet:
    """The turns that the import began. A later export can also add a reply to a turn that was already here."""
    earlier = Addition.objects.filter(source=OuterRef("source"), run__created_at__lt=run.created_at)
    return run.additions.exclude(source=None).exclude(Exists(earlier)).values_list("source", flat=True)


def _other_messages(run: Import) -> QuerySet[Message]:
    imported = _turns(run).filter(source=OuterRef("source"))
    return Message.objects.filter(conversation=OuterRef("pk")).exclude(Exists(imported))


def _imported_agents(run: Import) -> QuerySet[Agent]:
    """The agents that this import made, and those that it alone kept from going with an earlier undo."""
    made = Addition.objects.filter(
        Q(run=run) | Q(run__user=run.user, run__status=Import.Status.UNDONE), kind=Addition.Kind.AGENT
    )
    reached = Agent.objects.owned_by(run.user).filter(pk__in=run.additions.values("agent_id"))
    return reached.filter(pk__in=made.values("object_id"))


def _is_in_use(run: Import, agent: Agent) -> bool:
    """Whether the agent is published or edited, or has anything that the person, it or another import put there."""
    about = Q()
    for model in (Profile, AgentFile, Block, Notebook, Canvas):
        about |= Q(versioned__in=model._default_manager.filter(agent=agent).values("id"))
    by_person, by_agent = Q(author=Author.USER), Q(source_id__isnull=False)
    written = Revision.objects.filter(about, by_person | by_agent | _by_an_import(run), taken_back=False)
    others = written.exclude(pk__in=_ids(run, Addition.Kind.REVISION))
    talks = Conversation.objects.filter(agent=agent).filter(Exists(_other_messages(run)))
    added = Fact.objects.filter(agent=agent, turn=None).exclude(pk__in=_ids(run, Addition.Kind.FACT))
    kept = LibraryDocument.objects.kept().filter(agent=agent).exclude(pk__in=_ids(run, Addition.Kind.DOCUMENT))
    reworded = Insight.objects.filter(agent=agent, corrected=True, created_at__gt=run.created_at)
    return agent.published or agent.edited or any(rows.exists() for rows in (talks, others, added, kept, reworded))


def _by_an_import(run: Import) -> Q:
    """Matches the revisions written by the person's imports that have not been undone."""
    return Q(pk__in=Addition.objects.filter(run__user=run.user, kind=Addition.Kind.REVISION).values("object_id"))


def _text_undo(run: Import, versioned: VersionedText, ours: set[UUID]) -> TextUndo:
    standing = versioned.revisions.exclude(UNDONE_REVISION).order_by("number")
    revisions = list(standing)
    imported = [revision for revision in revisions if revision.pk in ours]
    others = [revision for revision in revisions if revision.pk not in ours]
    keeping = [revision for revision in others if revision.number < imported[0].number]
    if isinstance(versioned, AgentFile | Block | Canvas):
        # Another import gave its text whole, so the lines that the two share are that one's too.
        keeping += standing.filter(_by_an_import(run)).exclude(pk__in=ours)
    going = {id for revision in imported for id in revision.entry_ids}
    going -= {id for revision in keeping for id in revision.entry_ids}
    replaced = others[-1] if others and revisions[-1].pk in ours else None
    return TextUndo(versioned, going, replaced, is_emptied=not others)


def _emptied(texts: list[TextUndo], model: type[VersionedText]) -> list[UUID]:
    return [undo.versioned.pk for undo in texts if undo.is_emptied and isinstance(undo.versioned, model)]


def _bring_back(run: Import, versioned: VersionedText, old: Revision) -> None:
    """Makes an older version the current one. If an import wrote it, that import's undo will take the copy too."""
    lock(versioned)
    addition = Addition.objects.filter(run__user=run.user, kind=Addition.Kind.REVISION, object_id=old.pk).first()
    by = Writer(run.user, Author(old.author), at=old.created_at if addition else None)
    revision = revise(versioned, copies(fill([old])[0].entries), by=by, marks=old.marks, always=True)
    if addition:
        addition.run.additions.create(kind=addition.kind, object_id=revision.pk, agent_id=addition.agent_id)
