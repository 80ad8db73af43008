"""Storing the rows of our own export, in the account that made it or in any other."""

from collections.abc import Callable

from chat.imports.models import Import
from chat.imports.records import ExportRow
from chat.imports.restoring import account, conversations, details, library, statements, texts
from chat.imports.restoring.ids import ExportTally

Restorer = Callable[[ExportTally, ExportRow], None]

# The files whose rows are restored just as they stand, after the profiles, in the order of their references.
PLAIN_FILES: dict[str, Restorer] = {
    "profile-templates.jsonl": texts.template_restore,
    "agent-files.jsonl": texts.file_restore,
    "memory/blocks.jsonl": texts.block_restore,
    "memory/notes.jsonl": texts.notes_restore,
    "canvases.jsonl": texts.canvas_restore,
    "memory/insights.jsonl": statements.insight_restore,
    "memory/fact-turns.jsonl": statements.fact_turn_restore,
    "memory/facts.jsonl": statements.fact_restore,
    "told.jsonl": account.disclosure_restore,
    "hidden-words.jsonl": account.hidden_word_restore,
    "reminders.jsonl": details.reminder_restore,
    "quotations.jsonl": conversations.quotation_restore,
}
_RESTORERS: dict[str, Restorer] = PLAIN_FILES | {
    "agent": account.agent_restore,
    "folders.jsonl": conversations.folder_restore,
    "conversation": conversations.conversation_restore,
    "attachment": conversations.attachment_restore,
    "profiles.jsonl": texts.profile_restore,
    "documents.jsonl": library.document_restore,
    "details": details.details_restore,
    "account": account.settings_restore,
}


def row_restore(run: Import, row: ExportRow) -> None:
    tally = ExportTally(run)
    _RESTORERS[row.table](tally, row)
    tally.enter()
