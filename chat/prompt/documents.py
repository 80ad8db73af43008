"""The documents that a turn may read, in one statement. Through the ORM they took six, and a tenth of the wait."""

import json
from dataclasses import dataclass, field

from django.db import connection

from chat.situation import Situation
from identities import paths
from identities.models import AgentFile
from memory.blocks import key_of
from multimind.documents.models import Entry, Revision
from multimind.documents.reading import blank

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
        {blocks}
    ) AS wanted(id, kind, label, enabled)
    JOIN documents_revision AS r
        ON r.document_id = wanted.id AND r.number = (SELECT version FROM documents_document WHERE id = wanted.id),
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
    user, agent = situation.user, situation.agent
    values = {"user": user.pk, "agent": agent.pk, "profile": situation.sees_profile, "notes": situation.remembers}
    blocks = ""
    for name in situation.readable_blocks:
        key = key_of(name, user=user, agent=agent, conversation_id=situation.conversation.pk)
        tests = (
            f"{column} IS NULL" if value is None else f"{column} = %({name}.{column})s" for column, value in key.items()
        )
        blocks += (
            f"UNION ALL SELECT document_ptr_id, 'block', name, true FROM memory_block WHERE {' AND '.join(tests)} "
        )
        values |= {f"{name}.{column}": value for column, value in key.items()}
    with connection.cursor() as cursor:
        cursor.execute(_CURRENT.format(blocks=blocks), values)
        rows = cursor.fetchall()

    found = Documents()
    for kind, label, enabled, id, number, marks, entry_ids, ids, names, texts in rows:
        revision = Revision(id=id, number=number, marks=json.loads(marks), entry_ids=entry_ids)
        entries = {
            id: Entry(id=id, name=name, text=text)
            for id, name, text in zip(ids or (), names or (), texts or (), strict=True)
        }
        revision.entries = [entries[id] for id in entry_ids if id in entries]
        if kind == "file":
            found.files.append(file := AgentFile(path=label, enabled=enabled))
            file.current = revision
        elif kind == "block":
            found.blocks[label] = revision
        else:
            setattr(found, kind, revision)
    found.files.sort(key=lambda file: paths.order(file.path))
    return found
