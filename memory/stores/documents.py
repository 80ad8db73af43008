from collections.abc import Iterable, Iterator

from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from identities.stores import doomed_agents, readable_folder
from memory import memory_md
from memory.models import Block, Notebook
from memory.notes import NOTE
from multimind.accounts.models import User
from multimind.documents.models import Entry
from multimind.documents.reading import load
from multimind.documents.stores import document_holdings, doomed_entries, entry_matches, entry_origins, exported
from multimind.privacy.export import json_lines, text_file
from multimind.privacy.registry import ExportFile, Holding, Match, Origin, Store, register
from multimind.privacy.scopes import Scope
from multimind.privacy.topics import Topic

BLOCK_LINE = "block_line"


@register
class Blocks(Store):
    """A conversation's `working_context` goes with the conversation, which `chat` sees to."""

    models = (Block,)
    kinds = {BLOCK_LINE: _("Lines of core memory")}
    searchable = (BLOCK_LINE,)

    def holdings(self, scope: Scope) -> Iterator[Holding]:
        working = Block.objects.filter(scope.all_memory(), name=Block.Name.WORKING_CONTEXT)
        lines = doomed_entries(BLOCK_LINE, Block, scope) | Entry.objects.filter(
            user=scope.user, document__in=working.values("id")
        )
        human = scope.all_memory() & Q(user=scope.user)
        persona = Q(name=Block.Name.PERSONA, agent__in=doomed_agents(scope))
        yield from document_holdings(BLOCK_LINE, lines, Block.objects.filter(human | persona))

    def origins(self, scope: Scope) -> Iterable[Origin]:
        return entry_origins(BLOCK_LINE, Block, scope)

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        return entry_matches(BLOCK_LINE, Block, user, topic)

    def export(self, user: User) -> Iterator[ExportFile]:
        blocks = Block.objects.filter(entries__user=user).distinct().order_by("created_at")
        rows = (
            {"name": b.name, "agent_id": b.agent_id, "conversation_id": b.conversation_id, **exported(b, user)}
            for b in blocks
        )
        yield json_lines("memory/blocks.jsonl", rows)


@register
class Notes(Store):
    models = (Notebook,)
    kinds = {NOTE: _("Notes")}
    searchable = (NOTE,)

    def holdings(self, scope: Scope) -> Iterator[Holding]:
        notebooks = Notebook.objects.filter(scope.all_memory(), user=scope.user)
        return document_holdings(NOTE, doomed_entries(NOTE, Notebook, scope), notebooks)

    def origins(self, scope: Scope) -> Iterable[Origin]:
        return entry_origins(NOTE, Notebook, scope)

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        return entry_matches(NOTE, Notebook, user, topic)

    def export(self, user: User) -> Iterator[ExportFile]:
        notebooks = load(Notebook.objects.filter(user=user).select_related("agent").order_by("created_at"))
        yield json_lines("memory/notes.jsonl", ({"agent_id": n.agent_id, **exported(n, user)} for n in notebooks))
        for notebook in notebooks:
            path = f"{readable_folder(notebook.agent)}/{memory_md.PATH}"
            yield text_file(path, [memory_md.render(notebook.current.fields)])
