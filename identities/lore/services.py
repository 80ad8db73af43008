"""Reading and changing an agent's lore books."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from identities.agents import lorebooks, paths
from identities.agents.files import file_write, require_owner
from identities.agents.lorebooks import Book
from identities.lore.exchange import world_info
from identities.lore.flaws import warnings_of
from identities.models import Agent, AgentFile
from multimind.accounts.models import User
from multimind.errors import Conflict
from multimind.versions.reading import load
from multimind.versions.writing import Writer


@dataclass(frozen=True)
class StoredBook:
    file: AgentFile
    book: Book

    @property
    def name(self) -> str:
        return paths.lore_name(self.file.path)

    @property
    def warnings(self) -> list[list[str]]:
        return warnings_of(self.book)


def books_of(agent: Agent) -> list[StoredBook]:
    return _stored(agent.files.filter(path__startswith=paths.LORE, deleted=False).order_by("path"))


def book_at(agent: Agent, id: UUID) -> StoredBook:
    return _stored([get_object_or_404(agent.files, pk=id, path__startswith=paths.LORE, deleted=False)])[0]


def book_create(*, user: User, agent: Agent, name: str, book: Book) -> StoredBook:
    require_owner(user, agent)
    if not paths.is_name(name := name.strip()):
        raise ValidationError({"name": _("Use letters, digits, spaces and hyphens for the name.")})
    path = paths.lore_path(name)
    if agent.files.filter(path=path, deleted=False).exists():
        raise Conflict({"name": _("There is already a book with that name.")})
    return StoredBook(file_write(by=Writer(user), agent=agent, path=path, content=lorebooks.render(book)), book)


def book_save(*, user: User, stored: StoredBook, book: Book, version: int | None = None) -> StoredBook:
    """Saves a lore book. `version` is the one that the person was looking at."""
    agent, path, content = stored.file.agent, stored.file.path, lorebooks.render(book)
    return StoredBook(file_write(by=Writer(user), agent=agent, path=path, content=content, version=version), book)


def book_download(stored: StoredBook) -> HttpResponse:
    """Answers with the book as a World Info file."""
    headers = {"Content-Disposition": content_disposition_header(True, f"{stored.name}.json")}
    content = world_info(stored.name, stored.book)
    return JsonResponse(content, json_dumps_params={"ensure_ascii": False, "indent": 2}, headers=headers)


def _stored(files: Iterable[AgentFile]) -> list[StoredBook]:
    return [StoredBook(file, lorebooks.parse(file.current.text)) for file in load(files)]
