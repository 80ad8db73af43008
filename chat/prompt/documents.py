"""The documents that a turn may read, in one statement. The ORM would need six, before every reply's first word."""

import json
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from chat.situation import Situation
from identities import paths
from identities.models import AgentFile
from memory.blocks import key_of
from multimind.documents.models import Entry, Revision
from multimind.documents.reading import blank
from multimind.sql import execute

_CURRENT = """
    SELECT kind, label, enabled, r.id, r.number, r.marks::text, r.entry_ids, e.ids, e.names, e.texts
    FROM (
        SELECT document_ptr_id, CASE WHEN agent_id IS NULL THEN 'shared' ELSE 'own' END, '', true
        FROM identities_profile WHERE %(profile)s AND user_id = %(user)s AND (agent_id = %(agent)s OR agent_id IS NULL)
        UNION ALL
        SELECT document_ptr_id, 'file', path, enabled
        FROM identities_agentfile WHERE agent_id = %(agent)s AND NOT deleted
        UNION ALL
        SELECT document_ptr_id, 'notes', '', true
        FROM memory_notebook WHERE %(notes)s AND user_id = %(user)s AND agent_id = %(agent)s
        UNION ALL
        SELECT document_ptr_id, 'block', name, true FROM memory_block WHERE {blocks}
    ) AS wanted(id, kind, label, enabled),
    LATERAL (
        SELECT * FROM documents_revision
        WHERE document_id = wanted.id AND number = (SELECT version FROM documents_document WHERE id = wanted.id)
    ) AS r,
    LATERAL (
        SELECT array_agg(id) AS ids, array_agg(name) AS names, array_agg(text) AS texts
        FROM documents_entry WHERE id = ANY(r.entry_ids)
    ) AS e
"""


@dataclass
class Documents:
    own: Revision = field(default_factory=blank)
    shared: Revision = field(default_factory=blank)
    notes: Revision = field(default_factory=blank)
    files: list[AgentFile] = field(default_factory=list)
    blocks: dict[str, Revision] = field(default_factory=dict)


def documents_for(situation: Situation) -> Documents:
    blocks, values = _block_condition(situation)
    values |= {"user": situation.user.pk, "agent": situation.agent.pk}
    values |= {"profile": situation.sees_profile, "notes": situation.remembers}
    found = Documents()
    for kind, label, enabled, *columns in execute(_CURRENT.format(blocks=blocks), values, prepare=True):
        revision = _revision(*columns)
        if kind == "file":
            found.files.append(file := AgentFile(path=label, enabled=enabled))
            file.current = revision
        elif kind == "block":
            found.blocks[label] = revision
        else:
            setattr(found, kind, revision)
    found.files.sort(key=lambda file: paths.order(file.path))
    return found


def _block_condition(situation: Situation) -> tuple[str, dict[str, Any]]:
    """The keys of the readable blocks as SQL, and its values."""
    keys = []
    values: dict[str, Any] = {}
    for name in situation.readable_blocks:
        key = key_of(name, user=situation.user, agent=situation.agent, conversation_id=situation.conversation.pk)
        tests = (f"{column} = %({name}.{column})s" if value else f"{column} IS NULL" for column, value in key.items())
        keys.append(" AND ".join(tests))
        values |= {f"{name}.{column}": value for column, value in key.items()}
    return " OR ".join(keys), values


def _revision(id: UUID, number: int, marks: str, entry_ids: list[UUID], *entry_columns: list | None) -> Revision:
    rows = zip(*(column or () for column in entry_columns), strict=True)
    entries = {entry_id: Entry(id=entry_id, name=name, text=text) for entry_id, name, text in rows}
    revision = Revision(id=id, number=number, marks=json.loads(marks), entry_ids=entry_ids)
    revision.entries = [entries[entry_id] for entry_id in entry_ids if entry_id in entries]
    return revision
