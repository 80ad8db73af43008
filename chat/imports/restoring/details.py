"""What hangs on the turns that an import added: stamps, recalled turns, tool calls, summaries and reminders."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from chat.conversations.digests import SUMMARY
from chat.imports.models import Addition
from chat.imports.readers.values import Json, array, mapping, moment, moment_or_now, objects, text, verbatim
from chat.imports.records import ExportRow, LeftOut, SkipReason
from chat.imports.restoring.ids import ExportTally, parsed
from chat.models import ChatRole, Message, Summary, ToolCall
from chat.outside.addresses import is_web_address, source
from chat.reminders.models import Reminder
from chat.reminders.schedule import Repeat, next_due
from chat.reminders.services import REMINDER, YEARS
from chat.tools import arguments
from chat.tools.definitions import TOOLS
from identities.profiles.visible import profiles_with
from multimind.versions.models import Revision


def details_restore(tally: ExportTally, row: ExportRow) -> None:
    """Restores what goes with a conversation's messages. Only the messages that this import added gain anything."""
    user, rows = tally.user, row.fields["messages"]
    here = tally.found(Message.objects.filter(user=user), (fields.get("id") for fields in rows))
    new_ids = tally.run.additions.filter(kind=Addition.Kind.MESSAGE, object_id__in=here.values()).values("object_id")
    new = Message.objects.filter(pk__in=new_ids).only("conversation", "created_at").in_bulk()
    added = {old: new[id] for old, id in here.items() if id in new}
    if not added:
        return

    agent = next(iter(added.values())).conversation.agent
    histories = [_history(profile.id) for profile in profiles_with(user, agent)]
    sources = tally.sources_found(id for fields in rows for id in array(fields.get("recalled")))
    calls = []
    for fields in rows:
        if message := added.get(parsed(fields["id"])):
            # Version numbers shift where a profile was merged, and times do not.
            stamp = [_version_at(history, message.created_at) for history in histories]
            message.versions = stamp if fields.get("versions") else None
            message.recalled = [sources[id] for id in map(parsed, array(fields.get("recalled"))) if id in sources]
            calls += [_call(tally, message, agent.pk, call) for call in objects(fields.get("tool_calls"))]
    Message.objects.bulk_update(added.values(), ["versions", "recalled"], batch_size=500)
    ToolCall.objects.bulk_create(filter(None, calls), batch_size=1000)

    # A summary would repeat any turn that has been erased here.
    if len(here) == len(rows):
        for fields in row.fields["summaries"]:
            if tally.was_erased(fields.get("id"), SUMMARY):
                continue
            if (through := added.get(parsed(fields.get("through_id")))) and (words := verbatim(fields.get("text"))):
                id, at = tally.id_for(Summary, fields.get("id")), moment_or_now(fields.get("created_at"))
                through.conversation.summaries.create(id=id, through=through, text=words, created_at=at)


def _history(profile_id: UUID) -> list[tuple[int, datetime]]:
    return list(Revision.objects.filter(versioned=profile_id).values_list("number", "created_at"))


def _version_at(history: list[tuple[int, datetime]], at: datetime) -> int:
    return max((number for number, created_at in history if created_at <= at), default=0)


def _call(tally: ExportTally, message: Message, agent_id: UUID, fields: Json) -> ToolCall | None:
    """A restored tool call. A record of what happened. A file can never put a call before the person for approval."""
    call = ToolCall(
        message=message,
        tool=text(fields.get("tool"))[:64],
        server=text(fields.get("server"))[:100],
        status=text(fields.get("status")),
        detail=verbatim(fields.get("detail")),
        created_at=moment(fields.get("created_at")) or message.created_at,
    )
    if call.status == ToolCall.Status.PENDING:
        call.status, call.detail = ToolCall.Status.FAILED, _("It was still waiting for approval when it was exported.")
    if call.status == ToolCall.Status.RUNNING:
        call.status, call.detail = ToolCall.Status.FAILED, _("It was still running when it was exported.")
    if call.server and call.status in ToolCall.Status.values and call.status != ToolCall.Status.UNDONE:
        return _with_what_was_sent(call, fields)
    if call.status in (ToolCall.Status.FAILED, ToolCall.Status.STOPPED):
        return call
    if call.status not in ToolCall.Status.values or not (tool := TOOLS.get(call.tool)):
        return None
    if call.status != ToolCall.Status.REJECTED and not tool.writes:
        given = mapping(fields.get("arguments"))
        names = [name for name in tool.parameters if name in given or name not in tool.optional]
        call.arguments = {name: verbatim(given.get(name)) for name in names}
    elif revised_at := moment(fields.get("revised_at")):
        ours = Addition.objects.filter(run__user=tally.user, kind=Addition.Kind.REVISION, agent_id=agent_id)
        made = Revision.objects.filter(pk__in=ours.values("object_id"), created_at=revised_at)
        call.revision_id = made.values_list("pk", flat=True).first()
    return call


def _with_what_was_sent(call: ToolCall, fields: Json) -> ToolCall:
    call.arguments = arguments.storable_json(mapping(fields.get("arguments")))
    pages = (page for page in objects(fields.get("sources")) if is_web_address(page.get("url")))
    call.sources = [source(verbatim(page.get("name")), page["url"], verbatim(page.get("text"))) for page in pages]
    return call


class ExportedReminder(serializers.ModelSerializer):
    created_at = serializers.DateTimeField()

    class Meta:
        model = Reminder
        exclude = ["id", "user", "conversation", "source", "reply_ids"]

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        if fields["at"].year not in YEARS or fields["first_day"].year not in YEARS:
            raise serializers.ValidationError("year")
        return fields


def reminder_restore(tally: ExportTally, row: ExportRow) -> None:
    """Restores a reminder to a turn that this import added. Times that have passed since the export do not arrive."""
    user, now = tally.user, timezone.now()
    tally.check_not_erased(row.fields.get("id"), REMINDER)
    added = tally.run.additions.filter(source__in=tally.sources_found([row.fields.get("source_id")]).values())
    turn = Message.objects.filter(user=user, source__in=added.values("source")).first()
    if not turn or tally.find(Reminder.objects.filter(user=user), row.fields.get("id")):
        raise LeftOut(SkipReason.ALREADY)
    place = {"user": user, "conversation_id": turn.conversation_id, "source_id": turn.source_id}
    given = ExportedReminder(data=row.fields)
    if not given.is_valid():
        raise LeftOut(SkipReason.BROKEN)
    reminder = Reminder(id=tally.new_id(row.fields["id"]), **place, **given.validated_data)
    replies = Message.objects.filter(source=turn.source_id, role=ChatRole.ASSISTANT, is_reminder=False)
    # An export of release 2.0 names no replies, so there it belongs to them all.
    named = tally.found(replies, array(row.fields.get("reply_ids"))).values()
    reminder.reply_ids = list(named or replies.values_list("pk", flat=True))
    if reminder.status == Reminder.Status.WAITING and reminder.at <= now:
        if reminder.repeat == Repeat.ONCE:
            reminder.status = Reminder.Status.CANCELLED
        else:
            reminder.at = next_due(reminder.repeat, reminder.first_day, reminder.time_of_day, user.zone, after=now)
    reminder.save()
    tally.created["reminders"] += 1
