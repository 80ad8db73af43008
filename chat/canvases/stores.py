from collections.abc import Iterator

from django.db.models import CharField, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat, Left
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from chat.canvases.models import Canvas
from chat.canvases.services import CANVAS, CANVAS_LINE
from chat.models import Message
from identities.stores import readable_folder
from multimind.accounts.models import User
from multimind.privacy.export import file_name, text_file
from multimind.privacy.models import Level
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, Match, Origin, earliest, register
from multimind.privacy.scopes import Scope
from multimind.privacy.topics import Topic
from multimind.versions.models import Entry
from multimind.versions.reading import load
from multimind.versions.stores import TextStore, emptied, entries_to_erase, texts_file


@register
class CanvasStore(TextStore):
    """Canvases count as memory: the agent's lines, and a name that it chose, go with the turns that wrote them."""

    models = (Canvas,)
    kinds = {CANVAS: _("Canvases"), CANVAS_LINE: _("Lines in canvases")}
    searchable = (CANVAS, CANVAS_LINE)
    entry_kind = CANVAS_LINE

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        whole = _whole(scope)
        lines = _lines(scope) | Entry.objects.filter(versioned__in=whole.values("pk"))
        yield ErasableRows(CANVAS_LINE, lines, shown_by="text")
        yield ErasableRows(CANVAS, whole, shown_by="name")
        untitled = Concat(Value(gettext("Untitled") + " "), Left(Cast("pk", CharField()), 8))
        yield ErasableRows("", _unnamed(scope), blanked={"name": untitled, "named_in": None})

    def effects(self, scope: Scope) -> Iterator[Effect]:
        for canvas in _own(scope.user).filter(pk__in=_lines(scope).values("versioned")).exclude(pk__in=_whole(scope)):
            yield Effect(gettext("The canvas “%(name)s” loses lines, in every version.") % {"name": canvas.name})
        for canvas in _unnamed(scope):
            yield Effect(gettext("The canvas “%(name)s” loses the name that the agent chose.") % {"name": canvas.name})

    def origins(self, scope: Scope) -> Iterator[Origin]:
        yield from super().origins(scope)
        yield from earliest(_own(scope.user).filter(pk__in=scope.picked(CANVAS)))

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        """The person's replies that stay, and that were sent a canvas which goes."""
        if scope.level != Level.ITEMS or not (ids := list(_whole(scope).values_list("pk", flat=True))):
            return {}
        given = Q(*(Q(sent__parts__contains=[{"canvas": str(id)}]) for id in ids), _connector=Q.OR)
        return {"replies": scope.staying_replies(Message.objects.filter(given))}

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        yield from super().search(user, topic)
        yield from topic.matches(CANVAS, _own(user), "name")

    def export(self, user: User) -> Iterator[ExportFile]:
        canvases = load(_own(user).select_related("agent"))
        yield texts_file("canvases.jsonl", canvases, user, "agent_id", "name", "named_in_id")
        for canvas in canvases:
            name = f"{file_name(canvas.name, canvas.pk)}.{canvas.language or 'md'}"
            yield text_file(f"{readable_folder(canvas.agent)}/canvases/{name}", [canvas.current.text])


def _own(user: User) -> QuerySet[Canvas]:
    return Canvas.objects.filter(user=user).order_by("created_at")


def _lines(scope: Scope) -> QuerySet[Entry]:
    return entries_to_erase(CANVAS_LINE, Canvas, scope)


def _whole(scope: Scope) -> QuerySet[Canvas]:
    """The canvases that go, among them those with no words left in any version."""
    return _own(scope.user).filter(scope.all_memory() | Q(pk__in=[*scope.picked(CANVAS), *emptied(_lines(scope))]))


def _unnamed(scope: Scope) -> QuerySet[Canvas]:
    return _own(scope.user).filter(named_in__in=scope.forgotten_turns).exclude(pk__in=_whole(scope))
