"""What a reply cites: the passages and pages that it was given.

A part of the prompt is cited when its `ref` holds an id under `CITED`, and `chat.turn.footnotes` has a reader for its
kind. The reply keeps only that reference, so the citation goes when its source does.
"""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Func, JSONField, Value

CITED = "cited"

# Reads those references out of `Message.sent`, which is too large to load with every message.
CITED_PARTS = Func(
    "sent", Value(f"$.parts[*] ? (exists(@.{CITED}))"), function="jsonb_path_query_array", output_field=JSONField()
)


@dataclass(frozen=True, kw_only=True)
class Citation:
    id: UUID
    name: str  # of the file, or the title of the web page
    url: str  # a dialog on this site or, if `is_external`, the http(s) address of a web page
    is_external: bool = False
    page: int | None = None
    place: str = ""  # as it is shown beside the name, such as "page 87" or a host
    excerpt: str = ""
    text: str = ""  # all that the model was given of it, where that is at hand
    document: UUID | None = None
