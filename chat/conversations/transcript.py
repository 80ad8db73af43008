"""A conversation's current branch, for reading."""

from collections.abc import Iterable, Iterator
from datetime import tzinfo

from django.db.models import F, Prefetch, QuerySet
from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _

from chat.conversations.citations import CITED_PARTS
from chat.models import Attachment, ChatRole, Conversation, Message
from multimind.accounts.models import User
from multimind.privacy.export import file_name
from multimind.web.downloads import download

# What a page reads of `Message.sent`, which is too large to load whole.
_OF_SENT = {
    "provider": "provider",
    "was_local": "is_local",
    "withheld": "kept_local",
    "hidden_at": "hidden",
    "has_offers": "has_offers",
}


def shown(messages: QuerySet[Message]) -> QuerySet[Message]:
    """Adds the authors, attachments, tool calls and cited parts, in a fixed number of queries."""
    files = Prefetch("attachments", Attachment.objects.defer("text"), to_attr="files")
    calls = Prefetch("tool_calls", to_attr="calls")
    of_sent = {name: F(f"sent__{key}") for name, key in _OF_SENT.items()}
    messages = messages.annotate(cited_parts=CITED_PARTS, **of_sent)
    return messages.defer("sent", "html").select_related("user").prefetch_related(files, calls)  # type: ignore[no-redef]


def as_markdown(conversation: Conversation, title: str, messages: Iterable[Message], zone: tzinfo) -> Iterator[str]:
    """Yields the conversation as a Markdown file. `messages` come from `shown`."""
    yield f"# {title or _('Untitled')}\n"
    for message in messages:
        speaker = message.user.username if message.role == ChatRole.USER else conversation.agent.name
        if message.edited:
            speaker += " · " + _("Edited by %(name)s") % {"name": message.user.username}
        yield f"\n## {speaker} · {message.created_at.astimezone(zone):%Y-%m-%d %H:%M}\n\n{message.content}\n"
        for attachment in message.files:
            yield f"\n📎 {attachment.name}\n"


def markdown_download(user: User, conversation: Conversation) -> StreamingHttpResponse:
    messages = shown(conversation.messages.branch()).iterator(500)
    pieces = (piece.encode() for piece in as_markdown(conversation, conversation.title, messages, user.zone))
    name = f"{file_name(conversation.title, conversation.id)}.md"
    return download(pieces, name, "text/markdown; charset=utf-8", user.pk)
