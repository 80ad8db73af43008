"""Starting, finding, changing and deleting conversations, and a member's marks and permissions in them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, When
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.conversations import branches
from chat.conversations.archiving import queue_archiving
from chat.conversations.context import TurnContext
from chat.conversations.digests import first_words
from chat.conversations.folders import conversations_mark
from chat.conversations.groups import require_host, tell
from chat.conversations.hiding import learn_from
from chat.conversations.model_choice import check_model
from chat.models import Attachment, ChatRole, Conversation, Folder, GroupNotice, Membership, Message
from identities.agents.choices import meet
from identities.models import Agent
from multimind.accounts.models import User
from multimind.database.locks import erasing, writing
from multimind.database.once import claim
from multimind.privacy.erasure import erase
from multimind.privacy.models import Cause, Erasure, Source
from multimind.privacy.scopes import CONVERSATION, TURN, Scope
from multimind.text import storable
from multimind.text.spellings import LONG_WORD, any_spelling

MAX_SEARCH_WORDS = 12


@dataclass(frozen=True)
class PastMessage:
    role: str
    content: str
    created_at: datetime | None = None


def conversation_create(
    *,
    user: User,
    agent: Agent,
    title: str = "",
    share_profile: bool = False,
    folder: Folder | None = None,
    past: Sequence[PastMessage] = (),
    key: str = "",
    **options: Any,
) -> Conversation:
    """Starts a conversation, with any `past` messages.

    `options` are the model's fields, such as `temporary` and `group`. A repeat of `key` gets the same one.
    """
    conversation = Conversation(agent=agent, title=title, title_author=user if title else None, **options)
    if not agent.is_usable_by(user):
        raise ValidationError({"agent": _("This agent is no longer available.")})
    if conversation.group and conversation.temporary:
        raise ValidationError({"temporary": _("A group conversation cannot be temporary.")})
    check_model(TurnContext(user, conversation), conversation.model_id)
    with writing(user.pk):
        if key:
            conversation.id, made = claim(Conversation, user, key, agent_id=agent.pk, group=conversation.group)
            if made:
                return made
        meet(user, agent)
        conversation.save()
        Membership.objects.create(conversation=conversation, user=user, share_profile=share_profile, folder=folder)
        if conversation_load(user=user, conversation=conversation, messages=past) and title:
            conversation_update(user=user, conversation=conversation, title=title)
    return conversation


def conversation_load(
    *, user: User, conversation: Conversation, messages: Sequence[PastMessage], live: bool = False
) -> list[Message]:
    """Adds past messages to the end. They are archived like any others, and get no reply."""
    if not messages:
        return []
    context = TurnContext(user, conversation)
    with writing(user.pk):
        branches.hold(conversation)
        last = branches.leaf(conversation)
        at, is_new = timezone.now(), last is None
        sources: list[Source] = []
        added: list[Message] = []
        for past in messages:
            at = past.created_at or at
            if not (added and added[-1].role == ChatRole.USER and past.role == ChatRole.ASSISTANT):
                sources.append(context.new_source(created_at=at))
            fields = {"role": past.role, "content": storable(past.content), "created_at": at}
            added.append(last := branches.child(conversation, last, source=sources[-1], user=user, **fields))
        Source.objects.bulk_create(sources, batch_size=2000)
        Message.objects.bulk_create(added, batch_size=1000)
        learn_from(conversation, added)

        conversation.updated_at = min(at, timezone.now())
        if is_new:
            conversation.title = conversation.title or first_words(added[0].content)
            conversation.title_author, conversation.title_source = user, sources[0]
        conversation.save(update_fields=["updated_at", *(("title", "title_author", "title_source") if is_new else ())])
        queue_archiving(user.pk, conversation, [source.pk for source in sources], live=live)
    return added


def conversation_update(
    *, user: User, conversation: Conversation, title: str | None = None, answers: str | None = None, **marks: Any
) -> None:
    """Changes a conversation's title, how a group answers, or the person's marks.

    `marks` are the person's own: `pinned`, `archived`, `folder`, `unread` and `share_profile`.
    """
    row = Conversation.objects.filter(pk=conversation.pk)
    with writing(user.pk):
        if title is not None:
            if conversation.group and row.exclude(title=title).exists():
                tell(conversation, user, GroupNotice.Kind.RENAMED)
            row.update(title=title, title_author=user, title_source=None)
        if answers is not None:
            require_host(user, conversation)
            row.update(answers=answers)
        if marks:
            conversations_mark(user=user, ids=[conversation.pk], **marks)


def tools_withdraw(*, user: User, conversations: Iterable[Conversation], tools: Collection[str]) -> None:
    """Has these tools ask again, where the person has let them run without asking."""
    allowing = Membership.objects.filter(user=user, conversation__in=conversations, allowed_tools__overlap=list(tools))
    with writing(user.pk):
        for membership in allowing.select_for_update():
            membership.allowed_tools = [tool for tool in membership.allowed_tools if tool not in tools]
            membership.save(update_fields=["allowed_tools"])


def conversations_mentioning(conversations: QuerySet[Conversation], query: str) -> QuerySet[Conversation]:
    """The conversations with every word in a title, a message on any branch, or the name of the agent or an attachment.

    Each gets a `match_id`: its first message with the phrase, or else with every word, or else with any. Matching
    inside words is what makes Chinese work.
    """
    patterns = [any_spelling(word[:LONG_WORD]) for word in storable(query).split()[:MAX_SEARCH_WORDS]]

    def saying(pattern: str) -> QuerySet[Message]:
        attached = Attachment.objects.filter(message=OuterRef("pk"), name__regex=pattern)
        return Message.objects.filter(Q(content__regex=pattern) | Exists(attached), conversation=OuterRef("pk"))

    for pattern in patterns:
        conversations = conversations.filter(
            Q(title__regex=pattern) | Q(agent__name__regex=pattern) | Exists(saying(pattern))
        )
    if not patterns:
        return conversations
    closeness = Case(
        When(content__regex=r"\W*".join(patterns), then=0),
        When(Q(*(Q(content__regex=pattern) for pattern in patterns)), then=1),
        default=2,
    )
    best = saying("|".join(patterns)).order_by(closeness, "-current", "position").values("pk")[:1]
    return conversations.annotate(match_id=Subquery(best))


def conversations_scope(
    user: User, ids: Sequence[UUID], *, keep_agent: bool | None = False, cause: Cause = Cause.CONVERSATION_DELETED
) -> Scope:
    """What deleting these erases: the person's turns, and what came of them. In a group, the others' words stay.

    With `keep_agent`, so does what each agent wrote into its files and persona there. None means "if it is published".
    """
    turns = Message.objects.filter(conversation__in=ids, user=user).values_list("source", flat=True).distinct()
    agents = dict(Conversation.objects.filter(pk__in=ids).values_list("agent", "agent__published"))
    only_agent = next(iter(agents)) if len(agents) == 1 else None
    scope = Scope(user, agent_id=only_agent, items={CONVERSATION: ids, TURN: list(turns)}, cause=cause)
    kept = [id for id, is_published in agents.items() if keep_agent or (keep_agent is None and is_published)]
    return scope.keeping(kept) if kept else scope


def conversations_delete(*, user: User, ids: Sequence[UUID], keep_agent: bool | None = False) -> Erasure:
    """Erases the person's part in these conversations, with one receipt."""
    with erasing(user.pk):
        return erase(conversations_scope(user, ids, keep_agent=keep_agent))
