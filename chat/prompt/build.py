"""Fitting a turn's materials into the model's context. Nothing here touches the database.

A model server rereads everything after the first changed token. So no allowance depends on the length of the history
or of an ordinary message, and what changes on every turn comes last.
"""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from django.db.models import Model
from django.utils.translation import gettext_lazy as _

from chat.models import ChatRole
from chat.prompt import facts, history, parts
from chat.prompt.dialogue import Dialogue
from chat.prompt.facts import KnownFact
from chat.prompt.history import Line
from chat.prompt.parts import Part
from identities.budget import FILES_SHARE, PROFILE_SHARE, field_tokens, fitting, trim_profile
from identities.profiles.visible import VisibleProfile
from memory.models import Insight
from memory.recall.lookup import Recalled
from multimind.llm.errors import ModelError
from multimind.text import count_tokens
from multimind.versions.models import Revision

# Each section can count on its share. What one does not need goes to the others in this order, then to the history.
SHARES = {"files": FILES_SHARE, "profile": PROFILE_SHARE, "knowledge": 0.15, "recall": 0.15}
CONVERSATION_SHARE = 0.2  # the summary, the history and the new message
MESSAGE_SHARE = 0.75  # the most that a long message can take
STEP_SHARE = 0.6  # of the conversation's space: how much old history is dropped at a time
MAX_NOTE_TOKENS = 3000
MAX_RECALL_TOKENS = 3000
LEAST_ROOM = 150
HEADING_TOKENS = 50

_size = attrgetter("tokens")


@dataclass(frozen=True, kw_only=True)
class Materials(Dialogue):
    """What a prompt is made of: only what this turn is allowed to use."""

    agent_name: str
    now: datetime
    profile: VisibleProfile
    group: bool = False
    files: Sequence[tuple[str, Revision]] = ()
    on_request: Sequence[tuple[str, Revision]] = ()
    blocks: Sequence[tuple[str, Revision]] = ()
    notes: Revision | None = None
    facts: Sequence[KnownFact] = ()
    recalled_facts: Sequence[KnownFact] = ()  # of those that do not stand in the start
    insights: Sequence[Insight] = ()
    recalls: bool = False  # keeps room for `recalled`, which is looked up once the history is known
    recalled: Sequence[Recalled] = ()
    standing: Sequence[Part] = ()  # sent after the agent's files: constant lore, and the names of documents
    references: Sequence[Part] = ()  # what this message calls for: passages, and lore
    reference_room: int = 0  # is kept for them whether or not there are any

    @property
    def said_before(self) -> str:
        """The person's message before the new one, which a follow-up may point back to."""
        return next((line.words for line in reversed(self.history) if line.role == ChatRole.USER), "")


@dataclass
class Prompt:
    messages: list[dict[str, Any]] = field(default_factory=list)
    sent: list[Part] = field(default_factory=list)
    left_out: list[Part] = field(default_factory=list)
    history: list[Line] = field(default_factory=list)  # the lines that fitted
    dropped_soon: int = 0  # how many lines will have been dropped a few turns from now
    start: int = 0  # a checksum of the references that make up the prompt's start, up to the history's first line

    @property
    def shortfalls(self) -> set[str]:
        """The kinds of part that were cut or left out."""
        return {part.kind for part in self.left_out} | {part.kind for part in self.sent if "cut" in part.ref}

    @property
    def rows(self) -> set[Model]:
        """The stored rows whose words it holds."""
        return {row for part in [*self.sent, *(line.part for line in self.history)] for row in part.rows}

    @property
    def tokens(self) -> int:
        return sum(map(_size, self.sent)) + sum(line.part.tokens for line in self.history)


def json_tokens(value: Any) -> int:
    return count_tokens(json.dumps(value, ensure_ascii=False)) if value else 0


def build(materials: Materials, room: int) -> Prompt:
    """The messages for the model, within `room` tokens."""
    prompt = Prompt()
    rule, clock = parts.rule(materials.agent_name, group=materials.group), parts.time(materials.now)
    instructions = [Part("instructions", materials.instructions)] if materials.instructions else []
    important, optional = trim_profile(materials.profile, 0)
    room -= sum(map(_size, [rule, parts.profile(important), *instructions]))
    ending = sum(map(_size, [clock, *materials.newest.parts[:-1]])) + json_tokens(materials.exchange)
    if room - ending < LEAST_ROOM:
        raise ModelError(
            _("This model's context is too small for what must be sent. Mark fewer fields important, or change model.")
        )
    message = materials.newest.part.within(int((room - ending) * MESSAGE_SHARE))
    ending += message.tokens

    def files_with(entries: list) -> list[Part]:
        return _files(materials, parts.names(materials.agent_name, entries))

    spare = room - max(int(room * CONVERSATION_SHARE), ending)
    reference_room = min(materials.reference_room, spare // 2)
    allowances = _share_out(
        spare - reference_room,
        files=sum(map(_size, files_with(important + optional))),
        profile=sum(map(field_tokens, optional)),
        knowledge=sum(map(_size, _knowledge(materials, room, room, Prompt()))) + HEADING_TOKENS,
        recall=min(MAX_RECALL_TOKENS, int(room * SHARES["recall"])) if materials.recalls else 0,
    )
    fields, trimmed = trim_profile(materials.profile, allowances["profile"])
    if trimmed:
        prompt.left_out.append(parts.profile(trimmed))
    files = _fit_files(files_with(fields), allowances["files"], prompt)
    knowledge = _knowledge(materials, room, allowances["knowledge"], prompt)
    more_facts = facts.within(facts.RECALLED, list(materials.recalled_facts), allowances["recall"] // 2)
    memories = _fit_memories(materials, allowances["recall"] - sum(map(_size, more_facts)), prompt)
    references = _fit(list(materials.references), reference_room, prompt)
    room -= sum(map(field_tokens, set(fields) - set(important))) + sum(map(_size, files + knowledge))
    summary = _fit_history(materials, room - allowances["recall"] - reference_room, ending, prompt)

    postscript = [part for part in files if parts.LAST in part.ref]
    files = [part for part in files if part not in postscript]
    system = [*([parts.profile(fields)] if fields else []), rule, *files, *knowledge, *summary, *instructions]
    recalled = [parts.memories(memories)] if memories else []
    last = [*more_facts, *references, *materials.newest.parts[:-1], message, *postscript]
    prompt.messages = [
        {"role": "system", "content": parts.content(system)},
        *(message for line in prompt.history for message in line.messages),
        {**materials.newest.extras, "role": "user", "content": parts.content([clock, *recalled, *last])},
        *materials.exchange,
    ]
    past = [Part("history", "")] if prompt.history else []
    prompt.sent = [*system, *past, *(line.notice for line in prompt.history if line.notice), clock, *memories, *last]
    start = [[part.ref for part in system], len(materials.history) - len(prompt.history), materials.recalls]
    prompt.start = zlib.crc32(json.dumps(start).encode())
    return prompt


def _share_out(room: int, **wants: int) -> dict[str, int]:
    """Each section's allowance, out of the room that the conversation leaves."""
    whole = room / (1 - CONVERSATION_SHARE)
    allowances = {name: min(wants[name], int(whole * share)) for name, share in SHARES.items()}
    spare = room - sum(allowances.values())
    for name in SHARES:
        extra = min(spare, wants[name] - allowances[name])
        allowances[name] += extra
        spare -= extra
    return allowances


def _fit(candidates: list[Part], allowance: int, prompt: Prompt) -> list[Part]:
    taken = fitting(candidates, _size, allowance)
    prompt.left_out += [part for part in candidates if part not in taken]
    return taken


def _files(materials: Materials, names: dict[str, str]) -> list[Part]:
    return [
        *(parts.file(path, revision, names) for path, revision in materials.files),
        *materials.standing,
        *([parts.catalogue(materials.on_request)] if materials.on_request else []),
        *([parts.greeting(materials.greeting, names)] if materials.greeting else []),
    ]


def _fit_files(files: list[Part], allowance: int, prompt: Prompt) -> list[Part]:
    """The files that fit.

    Each goes whole or not at all, except that an agent is never left without the start of its first file.
    """
    if files and allowance > HEADING_TOKENS:
        files = [files[0].within(allowance), *files[1:]]
    return _fit(files, allowance, prompt)


def _fit_memories(materials: Materials, allowance: int, prompt: Prompt) -> list[Part]:
    """The best that fit, in the order in which they were said."""
    lines = [parts.memory_line(found, materials.now.tzinfo or UTC) for found in materials.recalled]
    said_at = {str(found.event.pk): (found.event.created_at, found.event.slot) for found in materials.recalled}
    taken = _fit(lines, allowance - parts.memories([]).tokens, prompt)
    return sorted(taken, key=lambda line: said_at[line.ref["event"]])


def _knowledge(materials: Materials, room: int, allowance: int, prompt: Prompt) -> list[Part]:
    blocks = _fit([parts.block(name, revision) for name, revision in materials.blocks], allowance, prompt)
    allowance -= sum(map(_size, blocks))
    known = facts.standing_part(materials.facts, room, allowance)
    allowance -= sum(map(_size, known))
    insights = _fit([parts.insights(materials.insights)] if materials.insights else [], allowance, prompt)
    allowance -= sum(map(_size, insights))
    notes = _fit([_notes(materials.notes, allowance - HEADING_TOKENS)] if materials.notes else [], allowance, prompt)
    return blocks + notes + known + insights


def _notes(revision: Revision, allowance: int) -> Part:
    """Every key that fits, and then values, the newest first."""
    places = {id: place for place, id in enumerate(revision.entry_ids)}
    named = []
    for entry in reversed(revision.entries):
        if (tokens := count_tokens(entry.name) + 2) > allowance:
            break
        allowance -= tokens
        named.append(entry)
    full = fitting(named, lambda entry: count_tokens(entry.text) + 2, min(allowance, MAX_NOTE_TOKENS))
    return parts.notes(revision, places[named[-1].id] if named else len(places), [places[e.id] for e in full])


def _fit_history(materials: Materials, space: int, ending: int, prompt: Prompt) -> list[Part]:
    """Keeps the newest lines that fit beside the `ending`. Returns the summary that stands in for the rest, if any."""
    lines, allowance, step = list(materials.history), space - ending, max(int(space * STEP_SHARE), 1)
    summary = []
    if not materials.history_is_whole or sum(map(_size, lines)) > allowance:
        summary = _fit([parts.summary(materials.summary)] if materials.summary else [], allowance // 2, prompt)
        taken = sum(map(_size, summary))
        allowance -= taken
        # One huge message must not push out all the others.
        lines = [line.within(max(min((space - taken) // 2, allowance), HEADING_TOKENS)) for line in lines]
    prompt.history = lines[history.dropped(lines, allowance, step) :]
    prompt.dropped_soon = history.dropped_soon(lines, allowance, step)
    if not (materials.history_is_whole and len(prompt.history) == len(lines)):
        prompt.left_out.append(Part("history", ""))
    return summary
