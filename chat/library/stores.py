from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from chat.conversations.attachments import ATTACHMENT
from chat.library.models import Document, Passage, PassageKeyword
from chat.library.services import DOCUMENT
from chat.models import Message
from identities.stores import agents_to_erase
from multimind.accounts.models import User
from multimind.parsing.formats import ending_of
from multimind.privacy.export import json_lines
from multimind.privacy.models import Kept, Level
from multimind.privacy.registry import Effect, ErasableRows, ExportFile, Match, Origin, Store, earliest, register
from multimind.privacy.scopes import NOTHING, TURN, Scope
from multimind.privacy.topics import Topic


@register
class LibraryStore(Store):
    models = (Document, Passage, PassageKeyword)
    kinds = {DOCUMENT: _("Documents")}
    searchable = (DOCUMENT,)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        kept = _to_erase(scope)
        attached = Q(attachment__message__source__in=scope.erased_turns) | Q(attachment__in=scope.picked(ATTACHMENT))
        indexes = Document.objects.filter(attached, user=scope.user)
        ids = [*kept.values_list("pk", flat=True), *indexes.values_list("pk", flat=True)]
        for model in (PassageKeyword, Passage):
            yield ErasableRows("", model._default_manager.filter(document__in=ids))
        yield ErasableRows("", indexes)
        yield ErasableRows(DOCUMENT, kept, shown_by="name")
        local = _outlasting_copies(scope).filter(kept_from__kept_local=True)
        yield ErasableRows("", local, blanked={"kept_local": True, "kept_from": None})
        yield ErasableRows("", _outlasting_copies(scope), blanked={"kept_from": None})

    def effects(self, scope: Scope) -> Iterator[Effect]:
        for document in _to_erase(scope).filter(shared=True).exclude(agent__in=agents_to_erase(scope)):
            text = gettext("“%(name)s” is shared, so it goes for everyone who uses the agent.")
            yield Effect(text % {"name": document.name})
        for document in _outlasting_copies(scope):
            yield Effect(gettext("The library keeps its copy of “%(name)s”.") % {"name": document.name}, stays=True)
        staying = _own(scope.user).exclude(pk__in=_to_erase(scope))
        if scope.level == Level.MEMORY and staying.exists():
            yield Effect(gettext("The documents in your libraries stay."), stays=True)
        if scope.level == Level.AGENT and staying.filter(agent=scope.agent_id).exists():
            yield Effect(gettext("The documents that you share with everyone who uses it stay."), stays=True)

    def kept(self, scope: Scope) -> Iterator[Kept]:
        if _outlasting_copies(scope).exists():
            yield Kept.COPIES

    def origins(self, scope: Scope) -> Iterator[Origin]:
        yield from earliest(_own(scope.user).filter(pk__in=scope.picked(DOCUMENT)))

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        """The person's replies that stay, and that were given passages which go."""
        ids = [str(id) for id in _to_erase(scope).values_list("pk", flat=True)]
        if scope.level != Level.ITEMS or not ids:
            return {}
        refs = (ref for id in ids for ref in ({"document": id}, {"kind": "tables", "documents": [id]}))
        given = Q(*(Q(sent__parts__contains=[ref]) for ref in refs), _connector=Q.OR)
        return {"replies": scope.staying_replies(Message.objects.filter(given))}

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        """A match for each document that has the topic in its name, or within one passage."""
        own = _own(user).filter(agent=topic.agent_id) if topic.agent_id else _own(user)
        passages = Passage.objects.filter(topic.occurs_in("header", "text"), document__in=own)
        first = passages.order_by("document_id", "number").distinct("document_id")
        quotes = {id: header + text for id, header, text in first.values_list("document", "header", "text")}
        for document in topic.newest(own.filter(Q(pk__in=quotes) | topic.occurs_in("name"))):
            text = ": ".join(filter(None, [document.name, topic.quote(quotes.get(document.pk, ""))]))
            yield Match(DOCUMENT, document.pk, text, document.agent_id, document.created_at)

    def export(self, user: User) -> Iterator[ExportFile]:
        fields = ("id", "agent_id", "name", "media_type", "shared", "kept_local", "kept_from_id", "created_at")
        rows = _own(user).values(*fields, "transcript").iterator()
        yield json_lines("documents.jsonl", (row | {"path": _path(row["id"], row["media_type"])} for row in rows))
        for id, media_type, data in _own(user).values_list("pk", "media_type", "file__data").iterator(1):
            yield ExportFile(_path(id, media_type), [bytes(data)])


def _own(user: User) -> QuerySet[Document]:
    return Document.objects.kept().filter(user=user)


def _to_erase(scope: Scope) -> QuerySet[Document]:
    """The kept documents that go. Shared ones are the agent's, so they last as long as it does."""
    outright = (scope.everything() & Q(shared=False)) | Q(agent__in=agents_to_erase(scope))
    if scope.level == Level.ACCOUNT:
        outright = ~NOTHING
    copies = NOTHING if scope.keeps_copies else Q(kept_from__in=scope.picked(TURN))
    return _own(scope.user).filter(outright | copies | Q(pk__in=scope.picked(DOCUMENT)))


def _outlasting_copies(scope: Scope) -> QuerySet[Document]:
    return _own(scope.user).filter(kept_from__in=scope.erased_turns).exclude(pk__in=_to_erase(scope))


def _path(id: object, media_type: str) -> str:
    return f"documents/{id}.{ending_of(media_type)}"
