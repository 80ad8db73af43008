"""What a person does about a tool call: approve it, reject it, stop it, or undo it."""

import logging
from concurrent.futures import Future
from contextlib import suppress

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.callers.turns import reply_continue
from chat.conversations.context import TurnContext
from chat.conversations.kept_local import answering_again
from chat.models import Membership, Message, ToolCall
from chat.tools import calls
from chat.tools.registry import Result
from chat.turn.admit import check_budget, check_may_chat
from identities.profiles.services import profile_undo
from multimind.accounts.models import User
from multimind.database.locks import writing
from multimind.database.loop import begin, in_database
from multimind.errors import Conflict
from multimind.versions.models import Author, Revision
from multimind.versions.writing import Writer, writing_as

logger = logging.getLogger(__name__)


def calls_of(user: User) -> QuerySet[ToolCall]:
    return ToolCall.objects.filter(message__user=user, message__conversation__memberships__user=user)


def pending_for(user: User) -> QuerySet[ToolCall]:
    return calls_of(user).filter(status=ToolCall.Status.PENDING, message__current=True)


def action_approve(*, user: User, call: ToolCall, always: bool = False) -> Future[Message]:
    """Starts the call, apart from the request. The future gives its reply, which goes on if it waits for no other."""
    context = TurnContext.of(call.message)
    with writing(user.pk):
        _take(call)
        check_may_chat(context)
        check_budget(context)
        answering_again(context, call.message)
        kept = call.arguments if call.server else {}
        ToolCall.objects.filter(pk=call.pk).update(
            status=ToolCall.Status.RUNNING, heartbeat_at=timezone.now(), arguments=kept
        )
        if always:
            allowed = sorted({*context.membership.allowed_tools, call.tool})
            Membership.objects.filter(pk=context.membership.pk).update(allowed_tools=allowed)
    return begin(_run_approved(context, call))


async def _run_approved(context: TurnContext, call: ToolCall) -> Message:
    by = Writer(context.user, Author.AGENT, call.message.source_id)
    try:
        result = await calls.run_until_stopped(context, by, call)
    except Exception:
        logger.exception("An approved call failed")
        call.status, call.detail = ToolCall.Status.FAILED, _("Something went wrong on this site. Try again.")
        result = Result(f"Error: {call.detail}")
    return await in_database(_finish, context, by, call, result)


def _finish(context: TurnContext, by: Writer, call: ToolCall, result: Result) -> Message:
    """Saves the call and resumes its reply together, so that no page sees the one without the other."""
    with writing_as(by):
        call.save()
        if call.status != ToolCall.Status.STOPPED:
            news = f"[The person approved {call.tool}. Its result:]\n{'' if call.server else result.text}"
            with suppress(ValidationError):  # the result is kept, even if the quota ran out meanwhile
                return reply_continue(context, call.message, news=news)
    return call.message


def action_stop(*, call: ToolCall) -> None:
    """Stops waiting for a running call, in whichever process it runs. One that has just ended stays as it is."""
    ToolCall.objects.filter(pk=call.pk, status=ToolCall.Status.RUNNING).update(status=ToolCall.Status.STOPPED)
    call.refresh_from_db()


def action_reject(*, user: User, call: ToolCall) -> None:
    """The reply ends there, unless its other outside calls gave something to answer with."""
    with writing(user.pk):
        _take(call)
        call.status, call.arguments = ToolCall.Status.REJECTED, call.arguments if call.server else {}
        call.save()
    if call.message.tool_calls.exclude(server="").filter(status=ToolCall.Status.DONE).exists():
        news = f"[The person rejected {call.tool}. Do not try it again. Answer with what you have.]"
        with suppress(ValidationError):  # a spent quota or a withdrawn agent must not keep anyone from saying no
            reply_continue(TurnContext.of(call.message), call.message, news=news)


def _take(call: ToolCall) -> None:
    on_the_branch = ToolCall.objects.filter(message__current=True).select_for_update(of=["self"])
    if get_object_or_404(on_the_branch, pk=call.pk).status != ToolCall.Status.PENDING:
        raise Conflict(_("This has been decided already."))


def call_undo(*, user: User, call: ToolCall) -> None:
    """Takes back what `update_profile` changed."""
    with writing(user.pk):
        undoable = ToolCall.objects.filter(message__source=call.message.source_id, revision_id=call.revision_id)
        undoable = undoable.filter(tool="update_profile", status=ToolCall.Status.DONE)  # on each version of the reply
        revision = Revision.objects.filter(pk=call.revision_id).first() if call.revision_id else None
        if not (revision and undoable.update(status=ToolCall.Status.UNDONE)):
            raise ValidationError(_("There is nothing to undo."))
        profile_undo(by=Writer(user), agent=call.message.conversation.agent, number=revision.number)
        call.status = ToolCall.Status.UNDONE
