"""Storing the rows of our own export, in the account that made it or in any other."""

from collections.abc import Callable

from chat.imports.models import Import
from chat.imports.records import ExportRow
from chat.imports.restoring import (
    account,
    agents,
    conversations,
    details,
    library,
    outbound,
    reminders,
    statements,
    texts,
)
from chat.imports.restoring.ids import ExportTally

_RESTORERS: dict[str, Callable[[ExportTally, ExportRow], None]] = {
    "agent": agents.agent_restore,
    "folders.jsonl": conversations.folder_restore,
    "conversation": conversations.conversation_restore,
    "attachment": conversations.attachment_restore,
    "profiles.jsonl": texts.profile_restore,
    "profile-templates.jsonl": texts.template_restore,
    "agent-files.jsonl": texts.file_restore,
    "memory/blocks.jsonl": texts.block_restore,
    "memory/notes.jsonl": texts.notes_restore,
    "canvases.jsonl": texts.canvas_restore,
    "memory/insights.jsonl": statements.insight_restore,
    "memory/fact-turns.jsonl": statements.fact_turn_restore,
    "memory/facts.jsonl": statements.fact_restore,
    "documents.jsonl": library.document_restore,
    "reminders.jsonl": reminders.reminder_restore,
    "quotations.jsonl": conversations.quotation_restore,
    "told.jsonl": outbound.disclosure_restore,
    "hidden-words.jsonl": outbound.hidden_word_restore,
    "details": details.details_restore,
    "account": account.settings_restore,
}


def row_restore(run: Import, row: ExportRow) -> None:
    tally = ExportTally(run)
    _RESTORERS[row.table](tally, row)
    tally.enter()
