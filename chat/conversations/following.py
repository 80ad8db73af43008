"""What a change of branch brings into view, and takes out of it. Nothing is deleted."""

from collections.abc import Collection
from uuid import UUID, uuid4

from django.db.models import Exists, OuterRef, Q

from chat.conversations.archiving import queue_archiving, turns_follow
from chat.conversations.groups import tell_of_hidden
from chat.models import Conversation, Message, ToolCall
from memory.models import Block
from multimind.accounts.models import User
from multimind.versions.models import Revision
from multimind.versions.reverting import changes_show


def branch_changed(user: User, conversation: Conversation, moved: Collection[UUID]) -> None:
    """Follows up on a person's change of branch. `moved` are the turns that joined or left it."""
    tell_of_hidden(user, conversation, moved)
    memory_follow(user, conversation, moved)


def memory_follow(user: User, conversation: Conversation, moved: Collection[UUID]) -> None:
    """Has memory show those of the turns that are on the current branch. Their replies' words follow a moment later."""
    writings_follow(moved)
    turns_follow(user, conversation, moved)
    queue_archiving(user.pk, conversation, moved)


def writings_follow(turns: Collection[UUID]) -> None:
    """Shows what the agent noted in those versions of the turns' replies that are in view. Its own files stay."""
    noted = Revision.objects.filter(source_id__in=turns, versioned__agentfile=None)
    noted = noted.exclude(versioned__block__name=Block.Name.PERSONA)
    in_view = ToolCall.objects.filter(message__source__in=turns, message__current=True, revision_id=OuterRef("pk"))
    changes_show(noted, shown=Q(Exists(in_view)))


def writings_carry_on(reply: Message, heir: Message) -> None:
    """Lets a continued or reworded reply keep what the original wrote, with its cards."""
    calls = list(reply.tool_calls.exclude(revision_id=None))
    for call in calls:
        call.pk, call.message = uuid4(), heir
    ToolCall.objects.bulk_create(calls)
