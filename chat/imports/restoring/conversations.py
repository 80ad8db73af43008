"""Conversations, with their folders, messages and attachments."""

from pathlib import PurePosixPath
from uuid import UUID

from chat.conversations import branches
from chat.conversations.archiving import queue_archiving
from chat.conversations.attachments import ATTACHMENT, attachment_from, attachments_save
from chat.conversations.context import TurnContext
from chat.conversations.digests import TITLE
from chat.conversations.folders import FOLDER, folder_create, folders_of
from chat.conversations.hiding import learn_from
from chat.imports.histories import idle_time_restart
from chat.imports.models import Addition
from chat.imports.readers.messages import sortable
from chat.imports.readers.values import Json, array, mapping, moment, moment_or_now, text, verbatim
from chat.imports.records import ExportRow, LeftOut, SkipReason
from chat.imports.restoring.ids import ExportTally, parsed
from chat.models import Attachment, Caveat, ChatRole, Conversation, Folder, Membership, Message
from identities.agents.paths import MAX_GREETING
from multimind.llm.models import NAME_LENGTH, ChatModel
from multimind.privacy.models import Exclusion, Source
from multimind.privacy.scopes import CONVERSATION, TURN
from multimind.text import one_line


def conversation_restore(tally: ExportTally, row: ExportRow) -> None:
    """Makes the conversation, or adds the messages that it lacks.

    A group comes back as an ordinary conversation of the person's own turns, which stay out of memory.
    """
    user, fields = tally.user, row.fields
    if fields.get("temporary"):
        raise LeftOut(SkipReason.TEMPORARY)
    rows = [
        m
        for m in fields["messages"]
        if m.get("role") in ChatRole.values and (m.get("current") or not fields.get("group"))
    ]
    conversation = tally.find(Conversation.objects.filter(memberships__user=user), fields.get("id"))
    known = tally.found(Message.objects.filter(user=user), (m.get("id") for m in rows))
    erased = {m["id"] for m in rows if parsed(m["id"]) not in known and tally.was_erased(m.get("source_id"), TURN)}
    # The ledger of earlier releases does not name every erased turn, so gaps among those that are here stay too.
    newest = max((sortable(m.get("created_at")) for m in rows if parsed(m["id"]) in known), default=-1)
    missing = [m for m in rows if parsed(m["id"]) not in known and m["id"] not in erased]
    new = [m for m in missing if tally.run.with_erased or sortable(m.get("created_at")) > newest]
    if not new and (erased or (not conversation and tally.was_erased(fields.get("id"), CONVERSATION, TITLE))):
        raise LeftOut(SkipReason.ERASED, count=len(erased) or 1)
    if (conversation and (conversation.group or not new)) or (known and not conversation):
        raise LeftOut(SkipReason.ALREADY, conversation.title if conversation else "")

    tally.skip(SkipReason.ERASED, count=len(erased))
    is_new = conversation is None
    conversation = conversation or _conversation(tally, fields)
    branches.hold(conversation)
    leaf = branches.leaf(conversation)
    added = _messages(tally, conversation, rows, new, known, in_line=bool(fields.get("group")))
    current = [m for m in rows if m.get("current") and parsed(m["id"]) in known]
    if current and (not leaf or leaf.pk in known.values()):
        moved = branches.make_current(conversation, known[parsed(current[-1]["id"])])
        in_order = [*dict.fromkeys(message.source_id for message in added if message.source_id in moved)]
        queue_archiving(user.pk, conversation, [*in_order, *moved.difference(in_order)], live=False)

    updated_at = moment_or_now(fields.get("updated_at"))
    changes: Json = {"updated_at": updated_at if is_new else max(updated_at, conversation.updated_at)}
    if is_new and conversation.title:
        changes["title_source"] = tally.source_found(fields.get("title_source_id"))
    Conversation.objects.filter(pk=conversation.pk).update(**changes)
    idle_time_restart(conversation)


def attachment_restore(tally: ExportTally, row: ExportRow) -> None:
    """Attaches a file to a message that this import added. It is checked like any upload."""
    name, id = text(row.fields.get("name")), tally.new_id(row.fields.get("message_id"))
    key = tally.key("attachment", row.fields.get("path"), id)
    # An export gives an attachment's id only as the name of its file.
    if {str(key), PurePosixPath(text(row.fields.get("path"))).stem} & tally.run.erased[ATTACHMENT]:
        raise LeftOut(SkipReason.ERASED)
    message = Message.objects.filter(pk=id, user=tally.user).first()
    added_now = message and tally.run.additions.filter(source=message.source_id, object_id=id).exists()
    if not (message and added_now) or Attachment.objects.filter(pk=key).exists():
        raise LeftOut(SkipReason.ALREADY, name if message else "")
    attachment = attachment_from(name, row.data)
    attachment.id = key
    attachments_save(message, [attachment])
    tally.created["attachments"] += 1


def _conversation(tally: ExportTally, fields: Json) -> Conversation:
    user, title = tally.user, text(fields.get("title"))[:200]
    if tally.was_erased(fields["id"], TITLE):
        title = ""
    conversation = Conversation.objects.create(
        id=tally.new_id(fields["id"]),
        agent=tally.agent_of(fields.get("agent_id")),
        model=_model(mapping(fields.get("model"))),
        title=title,
        title_author=user if title else None,
        origin=fields["origin"] if fields.get("origin") in Conversation.Origin.values else Conversation.Origin.SITE,
        greeting=fields["greeting"] if fields.get("greeting") in range(1, MAX_GREETING + 1) else 1,
        created_at=moment_or_now(fields.get("created_at")),
    )
    marks = {name: bool(fields.get(name)) for name in ("pinned", "archived")}
    folder = _folder_named(tally, fields.get("folder"))
    Membership.objects.create(conversation=conversation, user=user, folder=folder, **marks)
    tally.add(Addition.Kind.CONVERSATION, conversation.pk, conversation.agent_id, conversation_id=conversation.pk)
    tally.created["conversations"] += 1
    return conversation


def _model(named: Json) -> ChatModel | None:
    """The conversation's own model, if this site offers it from a provider of the same name."""
    same = ChatModel.objects.offered().filter(provider__name=text(named.get("provider")), name=text(named.get("name")))
    return same.first() if named else None


def _messages(
    tally: ExportTally,
    conversation: Conversation,
    rows: list[Json],
    new: list[Json],
    known: dict[UUID, UUID],
    in_line: bool,
) -> list[Message]:
    """Adds the new messages off the current branch, and enters them in `known`. Parents come before children."""
    sources = _sources(tally, conversation, new, kept_out=in_line)
    here = conversation.messages.only("conversation", "position").in_bulk()
    standing_for: dict[str, Message | None] = {}  # each row's message or, if it is left out, its parent's
    is_new, previous, added = set(map(id, new)), None, []
    for row in rows:
        old = parsed(row["id"])
        parent = previous if in_line else standing_for.get(text(row.get("parent_id")))
        if id(row) in is_new and old not in known:
            status = row.get("status") if row.get("status") in Message.Status.values else Message.Status.COMPLETE
            message = branches.child(
                conversation,
                parent,
                id=tally.new_id(row["id"]),
                current=False,
                user=tally.user,
                source_id=sources[parsed(row.get("source_id"))],
                role=row["role"],
                status=Message.Status.STOPPED if status == Message.Status.STREAMING else status,
                caveats=[caveat for caveat in array(row.get("caveats")) if caveat in Caveat.values],
                created_at=moment_or_now(row.get("created_at")),
                left_at=moment(row.get("left_at")),
                model_name=text(row.get("model_name"))[:NAME_LENGTH],
                edited=bool(row.get("edited")),
                as_written=bool(row.get("as_written")),
                is_reminder=bool(row.get("is_reminder")),
                **{name: verbatim(row.get(name)) for name in ("content", "reasoning", "error")},
            )
            added.append(message)
            known[old], here[message.pk] = message.pk, message
            place = {"conversation_id": conversation.pk, "source_id": message.source_id}
            tally.add(Addition.Kind.MESSAGE, message.pk, conversation.agent_id, **place)
        if old in known and known[old] not in here:
            raise LeftOut(SkipReason.BROKEN)  # it belongs to another conversation
        if old in known and parent and parent._state.adding and not here[known[old]]._state.adding:
            _hang_under(parent, here[known[old]])
        previous = standing_for[text(row["id"])] = here[known[old]] if old in known else parent
    Message.objects.bulk_create(added, batch_size=1000)
    learn_from(conversation, added)
    tally.created["messages"] += len(added)
    return added


def _hang_under(parent: Message, message: Message) -> None:
    """Puts a message back below one that was erased and has returned."""
    if parent.position < message.position:
        Message.objects.filter(pk=message.pk).update(parent=parent.pk)


def _sources(tally: ExportTally, conversation: Conversation, rows: list[Json], *, kept_out: bool) -> dict[UUID, UUID]:
    user, context = tally.user, TurnContext(tally.user, conversation)
    ids, made = tally.sources_found(row.get("source_id") for row in rows), []
    for row in rows:
        if (old := parsed(row["source_id"])) not in ids:
            # When in doubt, a turn stays out of memory.
            allowed = user.memory_enabled and not kept_out and row["exclusion"] in Exclusion.values
            exclusion = int(row["exclusion"]) if allowed else Exclusion.MEMORY
            ids[old], at = tally.new_id(row["source_id"]), moment_or_now(row.get("created_at"))
            # An export of release 2.0 has no marks, so the conversation's model decides.
            kept_local = (
                context.stays_local if row["kept_local"] is None else bool(row["kept_local"]) or context.local_only
            )
            marks = {"exclusion": exclusion, "kept_local": kept_local}
            made.append(Source(id=ids[old], created_at=at, user=user, agent_id=conversation.agent_id, **marks))
    Source.objects.bulk_create(made, batch_size=2000)
    return ids


def folder_restore(tally: ExportTally, row: ExportRow) -> None:
    """Makes the folder, unless the person has one of that name."""
    if not _folder_named(tally, row.fields.get("name")):
        tally.check_not_erased(row.fields.get("id"), FOLDER)
        id = tally.id_for(Folder, row.fields.get("id"))
        folder_create(user=tally.user, name=text(row.fields.get("name")), id=id)
        tally.add(Addition.Kind.FOLDER, id, None)
        tally.created["folders"] += 1


def _folder_named(tally: ExportTally, name: object) -> Folder | None:
    return folders_of(tally.user).filter(name=one_line(text(name))).first() if name else None


def quotation_restore(tally: ExportTally, row: ExportRow) -> None:
    """Ties an attachment that this import added to the message which it quotes, so that it is erased with that."""
    own = Message.objects.filter(user=tally.user)
    added = tally.run.additions.filter(kind=Addition.Kind.MESSAGE, object_id=tally.new_id(row.fields.get("message_id")))
    for quoted_id in tally.found(own, [row.fields.get("quoted_id")]).values():
        files = Attachment.objects.filter(message__in=added.values("object_id"), name=text(row.fields.get("name")))
        files.update(quoted=quoted_id)
