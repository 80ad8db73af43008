from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from identities.stores import agents_to_erase, readable_folder
from memory.models import Block, Notebook
from memory.notes import NOTE
from memory.stores.effects import memory_changes
from memory.workspace import memory_md
from multimind.accounts.models import User
from multimind.privacy.export import text_file
from multimind.privacy.models import Kept
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, register
from multimind.privacy.scopes import KEPT_AGENT, Scope
from multimind.versions.models import Entry
from multimind.versions.reading import load
from multimind.versions.stores import TextStore, entries_to_erase, texts_file, tied_lines, ties, versioned_holdings

BLOCK_LINE = "block_line"
_IN_PERSONA = Q(entry__versioned__block__name=Block.Name.PERSONA)


@register
class BlockStore(TextStore):
    """Core blocks. A `working_context` goes with its conversation, which `chat` sees to."""

    models = (Block,)
    kinds = {BLOCK_LINE: _("Lines of core memory")}
    searchable = (BLOCK_LINE,)
    entry_kind = BLOCK_LINE

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        working = Block.objects.filter(scope.all_memory(), name=Block.Name.WORKING_CONTEXT)
        lines = _lines_to_erase(scope) | Entry.objects.filter(user=scope.user, versioned__in=working.values("id"))
        persona = Q(name=Block.Name.PERSONA, agent__in=agents_to_erase(scope))
        yield ErasableRows("", ties(Block, scope).filter(_kept(scope)))
        yield from versioned_holdings(BLOCK_LINE, lines, Block.objects.filter(_all_own(scope) | persona))

    def effects(self, scope: Scope) -> Iterator[Effect]:
        touched = Block.objects.filter(Q(pk__in=_lines_to_erase(scope).values("versioned")) | _all_own(scope))
        yield from memory_changes(scope, touched.filter(name=Block.Name.HUMAN))
        personas = touched.filter(name=Block.Name.PERSONA).exclude(agent__in=agents_to_erase(scope))
        for name in personas.values_list("agent__name", flat=True):
            yield Effect(gettext("The persona of %(agent)s changes.") % {"agent": name})

    def kept(self, scope: Scope) -> Iterator[Kept]:
        if ties(Block, scope).filter(_kept(scope)).exists():
            yield Kept.AGENT_FILES

    def self_written(self, scope: Scope) -> Iterator[str]:
        return tied_lines(ties(Block, scope).filter(_IN_PERSONA))

    def export(self, user: User) -> Iterator[ExportFile]:
        blocks = Block.objects.filter(entries__user=user).distinct().order_by("created_at")
        yield texts_file("memory/blocks.jsonl", blocks, user, "name", "agent_id", "conversation_id")


@register
class NoteStore(TextStore):
    models = (Notebook,)
    kinds = {NOTE: _("Notes")}
    searchable = (NOTE,)
    entry_kind = NOTE

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        notebooks = Notebook.objects.filter(scope.all_memory(), user=scope.user)
        return versioned_holdings(NOTE, entries_to_erase(NOTE, Notebook, scope), notebooks)

    def effects(self, scope: Scope) -> Iterator[Effect]:
        touched = Q(pk__in=entries_to_erase(NOTE, Notebook, scope).values("versioned"))
        return memory_changes(scope, Notebook.objects.filter(touched | _all_own(scope)))

    def export(self, user: User) -> Iterator[ExportFile]:
        notebooks = load(Notebook.objects.filter(user=user).select_related("agent").order_by("created_at"))
        yield texts_file("memory/notes.jsonl", notebooks, user, "agent_id")
        for notebook in notebooks:
            path = f"{readable_folder(notebook.agent)}/{memory_md.PATH}"
            yield text_file(path, [memory_md.render(notebook.current.fields)])


def _all_own(scope: Scope) -> Q:
    return scope.all_memory() & Q(user=scope.user)


def _kept(scope: Scope) -> Q:
    return _IN_PERSONA & Q(source__agent_id__in=scope.picked(KEPT_AGENT))


def _lines_to_erase(scope: Scope) -> QuerySet[Entry]:
    return entries_to_erase(BLOCK_LINE, Block, scope, kept=_kept(scope))
