"""Replies that nobody is writing any more, and calls that nobody is running."""

from datetime import timedelta

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from chat.conversations.archiving import queue_archiving
from chat.models import Message, ToolCall
from multimind.database.locks import writing
from multimind.privacy.upkeep.models import Scrub

STALE_AFTER = timedelta(seconds=20)


def is_stale(reply: Message) -> bool:
    return reply.heartbeat_at is None or reply.heartbeat_at < timezone.now() - STALE_AFTER


def fail_stale_replies() -> None:
    """Ends the replies whose process has died. They keep the text that it had flushed."""
    silent_since = timezone.now() - STALE_AFTER
    stale = Message.objects.filter(status=Message.Status.STREAMING, heartbeat_at__lt=silent_since)
    if not stale.exists() or Scrub.ran_since(silent_since):  # a scrub holds up the heartbeats of living replies
        return
    for reply in stale.select_related("user", "conversation"):
        with writing(reply.user_id), translation.override(reply.user.language or "en"):
            error = _("The site was interrupted while this reply was being written. Try again.")
            if stale.filter(pk=reply.pk).update(status=Message.Status.FAILED, error=error):
                queue_archiving(reply.user_id, reply.conversation, [reply.source_id])


def fail_stale_calls() -> None:
    silent_since = timezone.now() - STALE_AFTER
    stale = ToolCall.objects.filter(status=ToolCall.Status.RUNNING, heartbeat_at__lt=silent_since)
    if not stale.exists() or Scrub.ran_since(silent_since):
        return
    for id, language in stale.values_list("pk", "message__user__language"):
        with translation.override(language or "en"):
            detail = _("The site was interrupted while it ran. It may have taken effect.")
        stale.filter(pk=id).update(status=ToolCall.Status.FAILED, detail=detail)
