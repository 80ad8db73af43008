"""Saving a reply that has ended, and queueing the jobs that follow from it."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from chat import digests, tasks
from chat.models import Caveat, Message
from chat.prompt import sent
from chat.prompt.build import Prompt, json_tokens
from chat.replies.draft import Draft
from chat.replies.live import Live
from multimind.llm import usage
from multimind.privacy.locks import writing

_SHORTFALLS = {"profile": Caveat.PROFILE_TRIMMED, "file": Caveat.FILES_LEFT_OUT, "message": Caveat.MESSAGE_CUT}


def record_save(draft: Draft) -> None:
    """For a reply that takes a while, so that what was sent can be seen meanwhile, and after a crash."""
    if draft.prompt:
        record = _record(draft, draft.prompt)
        Message.objects.filter(pk=draft.reply.pk).update(sent=record, recalled=sent.recalled_ids(record))


def reply_save(draft: Draft, live: Live, status: str, error: str) -> None:
    """Of a reply that was erased meanwhile, only the usage is counted."""
    user, conversation, prompt = draft.situation.user, draft.situation.conversation, draft.prompt
    record = _record(draft, prompt) if prompt else draft.reply.sent
    with writing(user.pk):
        saved = Message.objects.filter(pk=draft.reply.pk).update(
            content=live.text,
            reasoning=live.reasoning,
            status=status,
            error=error,
            caveats=draft.caveats + (_shortfalls(prompt) if prompt else []),
            heartbeat_at=timezone.now(),
            sent=record,
            recalled=sent.recalled_ids(record),
        )
        if saved and not draft.reply.off_record:
            tasks.queue_archiving(user.pk, conversation, [draft.reply.source_id])
        if saved and prompt and status == Message.Status.COMPLETE and not conversation.temporary:
            if not draft.history and len(draft.materials.newest.part.text) > digests.TITLE_LENGTH:
                tasks.queue_title(user.pk, conversation)
            if through := _next_summary_end(draft, prompt):
                tasks.queue_summary(user.pk, conversation, through.pk)
        if prompt:  # last, since the person's other replies wait for this row until the commit
            usage.record(user.pk, conversation.agent_id, draft.target.provider, draft.target.model, **draft.tokens)


def _record(draft: Draft, prompt: Prompt) -> dict[str, Any]:
    record = sent.record(prompt, draft.target, draft.situation.user, draft.history_in(prompt))
    record["parts"] += map(sent.reference, draft.found)
    # What was recalled before a pause for approval was sent too.
    earlier = [ref for ref in draft.reply.sent.get("parts", ()) if ref["kind"] == "memory"]
    record["parts"] += [ref for ref in earlier if UUID(ref["event"]) not in sent.recalled_ids(record)]
    if draft.tools:
        names = [tool["function"]["name"] for tool in draft.tools]
        record["parts"].append({"kind": "tools", "tokens": json_tokens(draft.tools), "names": names})
    return record


def _shortfalls(prompt: Prompt) -> list[str]:
    short = {part.kind for part in prompt.left_out} | {part.kind for part in prompt.sent if "cut" in part.ref}
    return [caveat for kind, caveat in _SHORTFALLS.items() if kind in short]


def _next_summary_end(draft: Draft, prompt: Prompt) -> Message | None:
    """When messages have fallen between the summary and the history, how far a new summary should reach.

    That is well into the history, so that it need not be written again on every turn.
    """
    if not any(part.kind == "history" for part in prompt.left_out):
        return None
    kept, summary = draft.history_in(prompt), draft.materials.summary
    first_kept = kept[0].position if kept else draft.history[-1].position + 1
    if summary and summary.through.position + 1 >= first_kept:
        return None
    return kept[len(kept) // 2] if kept else draft.history[-1]
