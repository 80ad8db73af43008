"""Reading a turn's side of the conversation: the new message, and what came before it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from chat.conversations import notices
from chat.conversations.context import TurnContext
from chat.conversations.digests import latest_summary
from chat.models import Attachment, ChatRole, Message, Summary
from chat.prompt import parts
from chat.prompt.history import Line
from chat.prompt.parts import Part
from identities.budget import fitting, prompt_room
from multimind.errors import Conflict
from multimind.llm.targets import Target
from multimind.text import count_tokens, cut_to_tokens

MAX_HISTORY = 400
HISTORY_STEP = 100
MAX_PICTURES = 10
NEWS_SHARE = 0.2
CONTINUED_SHARE = 0.4
WHOLE_FILES_SHARE = 0.4

GO_ON = (
    "[The user asks you to continue. Go on exactly where your reply ends, even in the middle of a sentence or of "
    "code, and in its language. Repeat nothing, and add no introduction.]"
)

_BRANCH_BACKWARDS = (
    Message.objects.branch()
    .reverse()
    .only("conversation", "position", "source", "user", "role", "content", "versions", "created_at")
    .annotate(
        has_files=Exists(Attachment.objects.filter(message=OuterRef("pk"))),
        ends_summary=Exists(Summary.objects.filter(through=OuterRef("pk"))),
    )
)


@dataclass(frozen=True, kw_only=True)
class Dialogue:
    newest: Line
    history: Sequence[Line] = ()
    history_is_whole: bool = True
    summary: Summary | None = None
    exchange: Sequence[dict[str, Any]] = ()  # what follows the new message, such as tool calls and their results
    instructions: str = ""  # a client's system messages
    greeting: str = ""

    @property
    def lines(self) -> list[Line]:
        return [*self.history, self.newest]


def just_sent(context: TurnContext, branch: list[Message], files: Sequence[Attachment]) -> Dialogue:
    """The dialogue of a branch that ends with a message sent just now, and so need not be read again."""
    return _stored(context, branch, _files_of(branch[:-1]) | {branch[-1].id: list(files)})


def sent_earlier(context: TurnContext, reply: Message, news: str = "") -> Dialogue:
    """The dialogue up to a message that is answered again. `news` tells a paused reply what came of its approval."""
    messages = recent_messages(context, reply.position)
    if not messages or messages[-1].pk != reply.parent_id:
        raise Conflict(_("The conversation changed before this reply could start. Try again."))
    messages[-1].versions = notices.stamp(context)  # so that the model is told of changes since
    dialogue = _stored(context, messages, _files_of(messages))
    if not news:
        return dialogue
    said = {"role": "assistant", "content": reply.content or "I need your approval for that."}
    told = {"role": "user", "content": Part("", news).within(int(prompt_room(context.target) * NEWS_SHARE)).text}
    return replace(dialogue, exchange=[said, told])


def continued(context: TurnContext, reply: Message) -> Dialogue:
    """The dialogue up to a reply that is to go on. Of a long one, the model sees the end."""
    ending = cut_to_tokens(reply.content[::-1], int(prompt_room(context.target) * CONTINUED_SHARE))[::-1]
    exchange = [{"role": "assistant", "content": ending}, {"role": "user", "content": GO_ON}]
    return replace(sent_earlier(context, reply), exchange=exchange)


def unprompted(context: TurnContext, request: Line) -> Dialogue:
    """The whole branch, and then a request that comes from the site."""
    messages = recent_messages(context)
    history = _lines(context, _from_a_step(messages), _files_of(messages))
    return Dialogue(newest=request, history=history, history_is_whole=len(messages) < MAX_HISTORY)


def _stored(context: TurnContext, messages: list[Message], attached: Mapping[UUID, list[Attachment]]) -> Dialogue:
    *earlier, question = messages
    *history, newest = _lines(context, _from_a_step(messages), attached)
    is_whole = len(messages) < MAX_HISTORY
    is_summarised = not is_whole or any(message.ends_summary for message in earlier)  # type: ignore[attr-defined]
    return Dialogue(
        newest=newest,
        history=history,
        history_is_whole=is_whole,
        summary=latest_summary(context.conversation, question.position) if is_summarised else None,
        greeting=context.agent.greeting if context.greeting_number == 1 else "",  # any other is one of its files
    )


def _from_a_step(messages: list[Message]) -> list[Message]:
    """Starts a very long history at a round position, so that its first message does not change with every turn."""
    if len(messages) < MAX_HISTORY:
        return messages
    start = (messages[0].position // HISTORY_STEP + 1) * HISTORY_STEP
    return [message for message in messages if message.position >= start]


def recent_messages(context: TurnContext, before_position: int | None = None) -> list[Message]:
    """The end of the current branch, oldest first, and for each message whether there is more to read about it."""
    branch = _BRANCH_BACKWARDS.filter(conversation=context.conversation)
    if before_position is not None:
        branch = branch.filter(position__lt=before_position)
    if context.conversation.group:
        branch = branch.select_related("user")
    return [*reversed(branch[:MAX_HISTORY])]


def _lines(context: TurnContext, messages: list[Message], attached: Mapping[UUID, list[Attachment]]) -> list[Line]:
    messages = [message for message in messages if message.content or message.role == ChatRole.USER]
    told = {id: parts.notice(notice.changes) for id, notice in notices.notices_before(context, messages).items()}
    group, target = context.conversation.group, context.target
    seen = [file.id for files in attached.values() for file in files if file.is_picture and target.sees_pictures]
    pictures = list(Attachment.objects.select_related("file").filter(pk__in=seen[-MAX_PICTURES:])) if seen else []
    lines = []
    for message in messages:
        files = attached.get(message.id, ())
        part = parts.message(message, files, group=group, pictures=pictures, searched=_too_long(files, target))
        lines.append(Line(message.role, part, told.get(message.id), row=message, files=files))
    return lines


def _too_long(files: Sequence[Attachment], target: Target) -> set[str]:
    """The ids of those of one message's files that do not fit in the space for them."""
    whole = fitting(files, lambda file: count_tokens(file.text), int(prompt_room(target) * WHOLE_FILES_SHARE))
    return {str(file.id) for file in files if file not in whole}


def _files_of(recent: Sequence[Message]) -> dict[UUID, list[Attachment]]:
    return attachments_of([message for message in recent if message.has_files])  # type: ignore[attr-defined]


def attachments_of(messages: Sequence[Message]) -> dict[UUID, list[Attachment]]:
    """These messages' attachments by message."""
    attached = defaultdict(list)
    if ids := [message.id for message in messages]:
        for file in Attachment.objects.filter(message__in=ids):
            attached[file.message_id].append(file)
    return attached
