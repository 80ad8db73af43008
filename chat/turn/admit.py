"""Step 1: deciding whether a turn may start."""

from contextlib import suppress
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.utils import translation
from django.utils.translation import gettext as _

from chat.conversations.context import TurnContext
from chat.turn.live import Live
from chat.turn.save import erasures_by
from chat.turn.state import Turn, TurnRequest
from multimind.llm.errors import ModelError
from multimind.outbound.envelope import check_target
from multimind.outbound.usage import Quota


def admit(request: TurnRequest) -> Turn:
    user, reply = request.context.user, request.reply
    envelope = request.context.envelope(request.purpose, turns=[reply.source_id] if reply else [])
    check_may_chat(request.context, with_pictures=request.has_pictures, quota=envelope.quota)
    check_budget(request.context)
    live = Live(reply.pk, reply.content, reply.reasoning) if reply else Live(uuid4(), has_row=False)
    live.broke_off_at = len(live.text) if request.runs_on else None
    return Turn(
        request,
        live,
        envelope,
        language=user.language or translation.get_language() or "en",
        reply=reply,
        erasures=0 if reply else erasures_by(request.context),
    )


def check_may_chat(context: TurnContext, *, with_pictures: bool = False, quota: Quota | None = None) -> None:
    """Refuses a withdrawn agent, a spent quota, and pictures that the model cannot see."""
    check_available(context)
    (quota or Quota.of(context.user)).check()
    if with_pictures and not _sees_pictures(context):
        message = _(
            "This agent's model cannot see pictures, and no words could be read in this one. Choose one that can."
        )
        raise ValidationError({"files": message})


def check_budget(context: TurnContext) -> None:
    """Refuses, before anything is stored or done, a reply that the way out would refuse."""
    with suppress(ModelError):  # the reply says that no model can answer
        check_target(context.user, context.target)


def check_available(context: TurnContext) -> None:
    if not context.can_chat:
        raise ValidationError(_("This agent is no longer available. You can still read and export this conversation."))


def _sees_pictures(context: TurnContext) -> bool:
    try:
        return context.target.sees_pictures
    except ModelError:
        return False
