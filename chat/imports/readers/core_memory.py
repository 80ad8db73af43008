"""One person's part of a Core Memory SQLite file, which holds many people's."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.utils.translation import gettext as _

from chat.imports.readers.values import Json, identifier, moment, text
from chat.imports.records import (
    AgentRecord,
    BlockRecord,
    ConversationRecord,
    MessageRecord,
    Note,
    NotesRecord,
    ProfileRecord,
    Record,
    Unreadable,
)

AGENT = AgentRecord("Core Memory", "choice")
SQLITE_SIGNATURE = b"SQLite format 3\0"
SHARED_TENANT = 0

_NOTE_TABLES = ("long_term_memory", "archival_memory")


@dataclass(frozen=True)
class Census:
    """What an administrator needs for the mapping. It quotes nobody's words."""

    users: dict[str, list[int]]  # the tenants in which each user id has a block
    tenants: dict[int, int]  # how many messages each holds


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("SELECT block_name, content FROM core_memory_blocks LIMIT 1")
            yield database
    except sqlite3.Error as error:
        message = _("%(file)s is not a readable Core Memory file (%(cause)s).")
        raise Unreadable(message % {"file": path.name, "cause": error}) from None


def census(database: sqlite3.Connection) -> Census:
    found = Census({}, {})
    for block in _rows(database, "core_memory_blocks"):
        if user_id := identifier(block.get("user_id")):
            tenants = found.users.setdefault(user_id, [])
            if block.get("tenant_id") not in (SHARED_TENANT, None, *tenants):
                tenants.append(block["tenant_id"])
    for profile in _rows(database, "user_profiles"):
        if user_id := identifier(profile.get("sender_id")):
            found.users.setdefault(user_id, [])
    for table in ("session_messages", "core_memory_blocks", *_NOTE_TABLES):
        for row in _rows(database, table):
            if isinstance(tenant := row.get("tenant_id"), int) and tenant != SHARED_TENANT:
                found.tenants[tenant] = found.tenants.get(tenant, 0) + (table == "session_messages")
    return found


def read(database: sqlite3.Connection, user_ids: Sequence[str], tenants: Sequence[int]) -> Iterator[Record]:
    blocks = list(_rows(database, "core_memory_blocks"))

    def longest(name: str, owners: Sequence[str], among: Sequence[int] | None = None) -> str:
        copies = (
            text(block["content"])
            for block in blocks
            if block["block_name"] == name
            and identifier(block.get("user_id")) in owners
            and (among is None or block.get("tenant_id") in among)
        )
        return max(copies, key=len, default="")

    yield BlockRecord(AGENT, "persona", longest("persona", [""]))
    yield BlockRecord(AGENT, "human", longest("human", user_ids))
    for row in _rows(database, "user_profiles"):
        if identifier(row.get("sender_id")) in user_ids:
            yield ProfileRecord(AGENT, {"name": text(row.get("name"))})
            yield NotesRecord(AGENT, [Note(text(row.get("profile")), "profile")])
    for tenant in tenants:
        messages = [
            MessageRecord(row["role"], text(row.get("content")), moment(row.get("created_at")))
            for row in _rows(database, "session_messages", tenant)
            if row.get("role") in ("user", "assistant") and row.get("record_type") in ("message", None)
        ]
        context = longest("working_context", ["", *user_ids], [tenant])
        if messages:
            yield ConversationRecord(AGENT, messages, working_context=context)
        notes = [] if messages else [Note(context, "working context")]
        for table in _NOTE_TABLES:
            notes += [Note(text(row.get("content"))) for row in _rows(database, table, tenant)]
        yield NotesRecord(AGENT, notes)


def _rows(database: sqlite3.Connection, table: str, tenant: int | None = None) -> Iterator[Json]:
    """Tables and columns differ from version to version."""
    if database.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", [table]).fetchone():
        where, arguments = ("", []) if tenant is None else ("WHERE tenant_id = ?", [tenant])
        yield from map(dict, database.execute(f"SELECT * FROM {table} {where} ORDER BY rowid", arguments))
