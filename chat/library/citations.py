from collections.abc import Collection, Iterator
from uuid import UUID

from django.urls import reverse

from chat.conversations.citations import Citation
from chat.library.reading import visible_passages
from multimind.accounts.models import User
from multimind.text import excerpt

PASSAGE = "passage"  # the kind of part
IN_FILE = "in_file"  # one with no text, which points into a file that was sent whole


def passages_cited(user: User, ids: Collection[UUID]) -> Iterator[Citation]:
    for passage in visible_passages(user).filter(pk__in=ids):
        yield Citation(
            id=passage.pk,
            name=passage.document.name,
            url=reverse("chat:passage", args=[passage.pk]),
            page=passage.page,
            place=passage.place,
            excerpt=excerpt(passage.text.lstrip("#| "), [], 200),
            text=passage.text,
            document=passage.document_id,
        )
