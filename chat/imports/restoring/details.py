"""What refers from a conversation to rows that are restored after it: stamps, recalled turns, tool calls, summaries."""

from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext as _

from chat.conversations.digests import SUMMARY
from chat.imports.models import Addition
from chat.imports.readers.values import Json, array, mapping, moment, moment_or_now, objects, text, verbatim
from chat.imports.records import ExportRow
from chat.imports.restoring.ids import ExportTally, parsed
from chat.models import Message, Summary, ToolCall
from chat.outside.addresses import is_web_address, source
from chat.tools import arguments
from chat.tools.definitions import TOOLS
from identities.profiles.visible import profiles_with
from multimind.versions.models import Revision


def details_restore(tally: ExportTally, row: ExportRow) -> None:
    """Restores what goes with a conversation's messages. Only the messages that this import added gain anything."""
    user, rows = tally.run.user, row.fields["messages"]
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
        ours = Addition.objects.filter(run__user=tally.run.user, kind=Addition.Kind.REVISION, agent_id=agent_id)
        made = Revision.objects.filter(pk__in=ours.values("object_id"), created_at=revised_at)
        call.revision_id = made.values_list("pk", flat=True).first()
    return call


def _with_what_was_sent(call: ToolCall, fields: Json) -> ToolCall:
    call.arguments = arguments.storable_json(mapping(fields.get("arguments")))
    pages = (page for page in objects(fields.get("sources")) if is_web_address(page.get("url")))
    call.sources = [source(verbatim(page.get("name")), page["url"], verbatim(page.get("text"))) for page in pages]
    return call
