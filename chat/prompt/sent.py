"""What was sent for a reply, worded again from its references and from whatever has not been erased."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.utils import translation
from django.utils.translation import gettext_lazy as _

from chat.canvases.models import Canvas
from chat.conversations import branches
from chat.conversations.hiding import hidden_for_members
from chat.library.models import Document
from chat.library.reading import IN_FILE
from chat.models import Attachment, ChatRole, Message, Summary
from chat.prompt import canvases, facts, outside, parts, passages
from chat.prompt.dialogue import attachments_of
from chat.prompt.parts import SEARCHED, Part
from identities.agents.lorebooks import LoreEntry, read_line
from identities.models import AgentFile
from identities.profiles.changes import Change
from memory.models import Block, Event, Insight
from memory.recall.lookup import Recalled
from multimind.outbound.standins.mask import NOTE, Hiding, Mask
from multimind.outbound.standins.words import words_of
from multimind.text import count_tokens, excerpt
from multimind.versions.models import Author, Entry, Revision
from multimind.versions.reading import fill

TITLES = {
    "profile": _("Your profile"),
    "rule": _("Ground rules"),
    "file": _("Agent file"),
    "catalogue": _("Available on request"),
    "greeting": _("Greeting"),
    "block": _("Core block"),
    "notes": _("Notes"),
    "facts": _("Facts"),
    "recalled_facts": _("Recalled facts"),
    "insights": _("Insights"),
    "summary": _("Summary of earlier messages"),
    "instructions": _("The calling program's instructions (not kept)"),
    "history": _("Earlier messages"),
    "notice": _("Change notice"),
    "memory": _("Recalled memory"),
    "lore": _("Lore"),
    "library": _("The names of documents"),
    "tables": _("The columns of tables"),
    **canvases.TITLES,
    "passage": _("Passage"),
    "time": _("Your local time"),
    "message": _("Your message"),
    "tools": _("Tools offered"),
    outside.RESULT: _("An outside tool's result"),
    outside.WEB: _("Web page"),
}


@dataclass
class SentPart:
    kind: str
    title: str
    tokens: int
    text: str = ""
    erased: bool = False  # in whole or in part
    cut: bool = False
    items: list[dict[str, Any]] = field(default_factory=list)  # `{kind, id, text}` of what can be forgotten
    conversation_id: UUID | None = None  # where a recalled memory was said


def what_was_sent(reply: Message) -> dict[str, Any]:
    """The `parts` as the provider got them, those `left_out` for space, and whether headings are `reworded` since."""
    reader, conversation = _Reader(reply), reply.conversation
    sent, left_out = (
        [reader.read(ref) for ref in reply.sent.get(key, ()) if ref["kind"] != IN_FILE] for key in ("parts", "left_out")
    )
    if codes := reply.sent.get("stand_ins"):
        hiding = Hiding(for_others=hidden_for_members(conversation, reply.user) if conversation.group else ())
        mask = Mask(reply.user, conversation.agent_id, hiding, words_of(reply.user))
        mask.learn((part.text for part in sent), only=codes)
        for part in sent:
            part.text = mask.hide(part.text)
        sent.append(SentPart("stand_ins", str(_("What placeholders are")), count_tokens(NOTE), NOTE))
    is_reworded = "parts" in reply.sent and reply.sent.get("wording") != parts.WORDING
    return {"parts": sent, "left_out": left_out, "reworded": is_reworded}


class _Reader:
    """Has one method for each kind of part. Each returns the part, or None when it is gone."""

    def __init__(self, reply: Message) -> None:
        self.reply, self.group = reply, reply.conversation.group
        self.refs = [*reply.sent.get("parts", ()), *reply.sent.get("left_out", ())]
        self.entries = Entry.objects.in_bulk(self._ids("entries", "changes"))
        revisions = fill(Revision.objects.filter(pk__in=self._ids("revision", "revisions")))
        self.without = set(map(UUID, reply.sent.get("without", ())))  # lines and messages that were withheld
        self.revisions = {revision.id: revision for revision in revisions}
        files = AgentFile.objects.filter(pk__in=[revision.versioned_id for revision in revisions])
        self.paths = dict(files.values_list("id", "path"))
        # An event archived after the reply is another one than was sent: its turn has changed since.
        events = Event.objects.filter(user=reply.user_id, archived_at__lte=reply.heartbeat_at or reply.created_at)
        self.events = events.in_bulk(self._ids("event"))
        self.question = reply.parent if reply.parent and reply.parent.source_id == reply.source_id else None

        sent = {ref["kind"]: ref for ref in reply.sent.get("parts", ())}
        fields = self._found(self.entries, sent.get("profile", {}).get("entries", ()))
        self.names = parts.names(reply.conversation.agent.name, fields)

    def read(self, ref: dict[str, Any]) -> SentPart:
        shown = SentPart(ref["kind"], str(TITLES[ref["kind"]]), ref["tokens"], cut=bool(ref.get("cut")))
        with translation.override(self.reply.sent["language"]):
            part = getattr(self, ref["kind"])(ref, shown)
        if part is None:
            shown.erased = True
        else:
            shown.text = (part.within(ref["cut"]) if shown.cut and ref["kind"] != "history" else part).text
        return shown

    def profile(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        entries = self._found(self.entries, ref["entries"])
        shown.erased = len(entries) < len(ref["entries"])
        self._offer(shown, "profile_value", entries)
        return parts.profile(entries) if entries else None

    def rule(self, ref: dict[str, Any], shown: SentPart) -> Part:
        return parts.rule(self.reply.conversation.agent.name, group=ref["group"])

    def file(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        if not (revision := self._revision(ref, shown)):
            return None
        shown.title = self.paths[revision.versioned_id]
        return parts.file(shown.title, revision, self.names)

    def catalogue(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        whole = [revision for revision in self._found(self.revisions, ref["revisions"]) if not revision.erased_count]
        shown.erased = len(whole) < len(ref["revisions"])
        return parts.catalogue([(self.paths[each.versioned_id], each.without(self.without)) for each in whole])

    def greeting(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        part = parts.greeting(self.reply.conversation.agent.greeting, self.names)
        return part if part.ref["checksum"] == ref["checksum"] else None

    def block(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        shown.title = str(Block.Name(ref["name"]).label)
        if not (revision := self._revision(ref, shown)):
            return None
        self._offer(shown, "block_line", revision.entries)
        return parts.block(ref["name"], revision)

    def notes(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        if not (revision := self._revision(ref, shown)):
            return None
        full = {revision.entry_ids[place] for place in ref["with_values"]}
        self._offer(shown, "note", [entry for entry in revision.entries if entry.id in full])
        return parts.notes(revision, ref["keys_from"], ref["with_values"])

    def facts(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        told = facts.told_again(ref, self.reply.conversation.agent_id, ZoneInfo(self.reply.sent["zone"]))
        shown.erased = len(told) < len(ref["facts"])
        own = [known.fact for known in told if known.fact.user_id == self.reply.user_id]  # in a group, not all are
        shown.items = [{"kind": "fact", "id": fact.pk, "text": fact.text} for fact in own]
        return facts.part(ref["kind"], told) if told else None

    recalled_facts = facts

    def insights(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        found = self._found(Insight.objects.in_bulk(ref["insights"]), ref["insights"])
        shown.erased = len(found) < len(ref["insights"])
        shown.items = [{"kind": "insight", "id": insight.id, "text": insight.text} for insight in found]
        return parts.insights(found) if found else None

    def summary(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        row = Summary.objects.filter(pk=ref["summary"]).first()
        return parts.summary(row) if row else None

    def history(self, ref: dict[str, Any], shown: SentPart) -> Part:
        if ref.get("since") is None:
            return Part("history", "")
        earlier = branches.ancestors(self.question or self.reply, ref["since"])
        messages = [m for m in earlier if (m.content or m.role == ChatRole.USER) and m.pk not in self.without]
        attached = attachments_of(messages)
        shown.erased = len(messages) < ref["count"]
        lines = ((m.role, self._message(m, attached.get(m.id, ()), ref)) for m in messages)
        return Part("history", "\n\n".join(f"[{role}]\n{p.within(ref['cut'] or p.tokens).text}" for role, p in lines))

    def notice(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        pairs = [[id and self.entries.get(UUID(id)) for id in pair] for pair in ref["changes"]]
        shown.erased = any(id and UUID(id) not in self.entries for pair in ref["changes"] for id in pair)
        authors = ref.get("authors") or [Author.USER] * len(pairs)  # release 2.0 named the person for all
        return parts.notice([Change(new, old, author) for (new, old), author in zip(pairs, authors, strict=True)])

    def memory(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        if not (event := self.events.get(UUID(ref["event"]))):
            return None
        shown.items = [{"kind": "event", "id": event.pk, "text": excerpt(event.said or event.replied, [])}]
        shown.conversation_id = event.conversation_id
        word = parts.memory_line if ref.get("line") else parts.memory
        return word(Recalled(event, ref["spans"]), ZoneInfo(self.reply.sent["zone"]))

    def time(self, ref: dict[str, Any], shown: SentPart) -> Part:
        return parts.time(datetime.fromisoformat(ref["at"]))

    def message(self, ref: dict[str, Any], shown: SentPart) -> Part:
        if not self.question:
            return Part("message", "")
        return self._message(self.question, list(self.question.attachments.all()), ref)

    def lore(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        for line in self._found(self.entries, ref["entries"]):
            if isinstance(entry := read_line(line.text), LoreEntry):
                return parts.lore(line, entry, self.names)
        return None

    def library(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        found = self._found(Document.objects.visible_to(self.reply.user).in_bulk(ref["documents"]), ref["documents"])
        shown.erased = len(found) < len(ref["documents"])
        word = passages.tables_part if ref["kind"] == passages.TABLES else passages.library_part
        return word(found) if found else None

    tables = library

    def passage(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        return passages.part_again(ref, self.reply.user)

    def canvases(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        found = self._found(Canvas.objects.in_bulk(ref["canvases"]), ref["canvases"])
        shown.erased = len(found) < len(ref["canvases"])
        return canvases.names_part(found) if found else None

    def canvas(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        revision = self._revision(ref, shown)
        return canvases.part(revision.versioned.canvas, revision, ref["start"], ref["end"]) if revision else None

    def instructions(self, ref: dict[str, Any], shown: SentPart) -> Part:
        return Part("instructions", "")

    def tools(self, ref: dict[str, Any], shown: SentPart) -> Part:
        return Part("tools", ", ".join(ref["names"]))

    def result(self, ref: dict[str, Any], shown: SentPart) -> Part | None:
        return outside.told_again(ref)

    web = result

    def _message(self, row: Message, files: Sequence[Attachment], ref: dict[str, Any]) -> Part:
        return parts.message(row, files, group=self.group, searched=ref.get(SEARCHED, ()))

    def _ids(self, *keys: str) -> list[str]:
        return [id for ref in self.refs for key in keys for id in _flat(ref.get(key))]

    def _found(self, rows: dict[UUID, Any], ids: Sequence[str]) -> list[Any]:
        return [rows[id] for id in map(UUID, ids) if id in rows]

    def _revision(self, ref: dict[str, Any], shown: SentPart) -> Revision | None:
        revision = self.revisions.get(UUID(ref["revision"]))
        shown.erased = not revision or revision.erased_count > 0
        return revision.without(self.without) if revision and revision.entries else None

    def _offer(self, shown: SentPart, kind: str, entries: Sequence[Entry]) -> None:
        own = [entry for entry in entries if entry.user_id == self.reply.user_id and entry.text]
        shown.items = [{"kind": kind, "id": entry.id, "text": excerpt(str(entry), [])} for entry in own]


def _flat(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _flat(item)
    elif value:
        yield value
