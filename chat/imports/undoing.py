"""Erasing what one import added, and nothing that has been added since."""

from collections import defaultdict
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from chat.conversations import CONVERSATION
from chat.imports.models import Addition, Import
from chat.imports.stores import UNDONE_IMPORT
from chat.models import Conversation, Message
from identities.agents import agent_delete
from identities.models import Agent, AgentFile, Profile, ProfileTemplate
from identities.stores import FILE, FILE_LINE, PROFILE_VALUE
from memory.models import Block, Notebook
from memory.notes import NOTE
from memory.stores.documents import BLOCK_LINE
from memory.stores.insights import INSIGHT
from multimind.documents.models import Author, Document, Revision
from multimind.documents.reading import history
from multimind.documents.writing import Writer, copies, lock, revise
from multimind.privacy.erasure import erase
from multimind.privacy.locks import erasing
from multimind.privacy.scopes import TURN, Scope

_KIND_OF_ENTRY: dict[type[Document], str] = {
    Profile: PROFILE_VALUE,
    ProfileTemplate: PROFILE_VALUE,
    AgentFile: FILE_LINE,
    Block: BLOCK_LINE,
    Notebook: NOTE,
}


def additions_erase(run: Import) -> None:
    with erasing(run.user_id):
        for agent in Agent.objects.owned_by(run.user).filter(pk__in=_ids(run, Addition.Kind.AGENT)):
            if not _used_since(run, agent):
                agent_delete(user=run.user, agent=agent)

        items: dict[str, list[UUID]] = defaultdict(list, {UNDONE_IMPORT: [run.pk]})
        items[TURN] = list(_turns(run).distinct())
        touched = Conversation.objects.filter(pk__in=run.additions.values("conversation_id"))
        items[CONVERSATION] = list(touched.exclude(Exists(_other_messages(run))).values_list("pk", flat=True))
        items[INSIGHT] = list(_ids(run, Addition.Kind.INSIGHT))
        revisions = set(_ids(run, Addition.Kind.REVISION))
        emptied = []
        for model, kind in _KIND_OF_ENTRY.items():
            for document in model._default_manager.filter(revisions__in=revisions).distinct():
                entries, whole = _take_back(run, document, revisions)
                items[kind] += entries
                emptied += [document.pk] if whole else []
        items[FILE] = list(AgentFile.objects.filter(pk__in=emptied).values_list("pk", flat=True))
        erase(Scope(run.user, items=dict(items)))
        ProfileTemplate.objects.filter(pk__in=emptied).delete()


def _ids(run: Import, kind: Addition.Kind) -> QuerySet:
    return run.additions.filter(kind=kind).values_list("object_id", flat=True)


def _turns(run: Import) -> QuerySet:
    """Those that it began. A later export can also add a reply to a turn that was already here."""
    earlier = Addition.objects.filter(source=OuterRef("source"), run__created_at__lt=run.created_at)
    return run.additions.exclude(source=None).exclude(Exists(earlier)).values_list("source", flat=True)


def _other_messages(run: Import) -> QuerySet[Message]:
    imported = _turns(run).filter(source=OuterRef("source"))
    return Message.objects.filter(conversation=OuterRef("pk")).exclude(Exists(imported))


def _used_since(run: Import, agent: Agent) -> bool:
    conversations = Conversation.objects.filter(agent=agent)
    about = Q()
    for model in (Profile, AgentFile, Block, Notebook):
        about |= Q(document__in=model._default_manager.filter(agent=agent).values("id"))
    return (
        agent.published
        or conversations.filter(Exists(_other_messages(run))).exists()
        or Revision.objects.filter(about).exclude(pk__in=_ids(run, Addition.Kind.REVISION)).exists()
    )


def _take_back(run: Import, document: Document, ours: set[UUID]) -> tuple[list[UUID], bool]:
    """Brings back what the import replaced. Returns the entries that it added, and whether it wrote everything."""
    lock(document)
    revisions = history(document)
    imported = [revision for revision in revisions if revision.pk in ours]
    before = [revision for revision in revisions if revision.number < imported[-1].number]
    if before and revisions[0].pk in ours:
        old = next(revision for revision in revisions if revision.pk not in ours)
        revise(document, copies(old.entries), by=Writer(run.user, Author(old.author)), marks=old.marks)
    added = {id for revision in imported for id in revision.entry_ids}
    added -= {id for revision in before for id in revision.entry_ids}
    return list(added), len(imported) == len(revisions)
