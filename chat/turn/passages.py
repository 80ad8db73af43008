"""The part of step 2 that looks things up for the new message: passages of documents."""

import logging
from dataclasses import replace
from itertools import chain, zip_longest

from chat.library.indexing import attachments_index
from chat.library.models import Document
from chat.library.reading import passages_of
from chat.library.search import search
from chat.library.tables import TOOL
from chat.models import Attachment, Caveat
from chat.prompt import passages
from chat.prompt.build import Materials, Prompt
from chat.prompt.gather import Knowledge
from chat.prompt.history import Line
from chat.prompt.parts import SEARCHED, Part
from chat.turn.state import Turn
from memory.recall.phrases import QUESTION
from multimind.parsing.layout import TABLE

PASSAGES_SHARE = 0.2  # of the prompt's room
LIBRARY_TOKENS = 1600
ATTACHMENT_TOKENS = 3000  # more, since whoever attaches a file is asking about it
TABLES_SHARE = 0.4  # of those
MAX_DESCRIBED = 3  # files with tables
CITED_IN_FILES = 3  # passages of files that were sent whole

logger = logging.getLogger(__name__)


def has_tables(known: Knowledge) -> bool:
    indexed = {each.attachment_id for each in known.documents}
    unindexed = (file.text for file in known.files if file.pk not in indexed)
    return any(each.may_have_tables for each in known.documents) or any(map(TABLE.search, unindexed))


def _allowance(known: Knowledge, room: int) -> int:
    wanted = ATTACHMENT_TOKENS if known.files else LIBRARY_TOKENS if known.documents else 0
    return min(wanted, int(room * PASSAGES_SHARE))


def with_library(materials: Materials, known: Knowledge, room: int) -> Materials:
    """Names the kept documents, and keeps room for passages whether or not any are found."""
    kept = [each for each in known.documents if not each.attachment_id]
    return replace(
        materials,
        standing=[*materials.standing, *([passages.library_part(kept)] if kept else [])],
        reference_room=materials.reference_room + _allowance(known, room),
    )


def add_passages(turn: Turn, known: Knowledge, start: Prompt) -> None:
    """Searches the documents and attached files. If that fails, the reply goes on and says so."""
    try:
        found = _parts(turn, known, start)
    except Exception:
        logger.exception("Searching documents failed")
        turn.caveats.append(Caveat.DOCUMENTS_FAILED)
    else:
        turn.materials = replace(turn.materials, references=[*found, *turn.materials.references])
    if not turn.target.sees_pictures and any(file.is_picture for file in turn.materials.newest.files):
        turn.caveats.append(Caveat.WORDS_ONLY)


def _parts(turn: Turn, known: Knowledge, start: Prompt) -> list[Part]:
    """The columns of tables, the passages of what the model does not see whole, and citations of what it does."""
    context, materials = turn.request.context, turn.materials
    whole = _sent_whole(start, materials.newest, known.files)
    indexed = {each.attachment_id for each in known.documents}
    documents = [*known.documents, *attachments_index(file for file in known.files if file.pk not in indexed)]

    found = search(context.user, context.agent, documents, materials.newest.words, previous=materials.said_before)
    just_sent = {file.pk for file in materials.newest.files if file.text}
    new = [each for each in documents if each.attachment_id in just_sent]
    seen = [each for each in found if each.document.attachment_id in whole][:CITED_IN_FILES]
    uncited = [each for each in new if each.attachment_id in whole and all(one.document != each for one in seen)]
    pointers = [passages.pointer(each) for each in chain(seen, *(passages_of(each)[:1] for each in uncited))]
    allowance = _allowance(known, turn.room) - sum(each.tokens for each in [*pointers, Part("", passages.LEAD)])
    # A question about a total may share no rare word with any row.
    others = documents[::-1] if QUESTION.search(materials.newest.words) else []
    tables = _tables(turn, [*new, *(each.document for each in found), *others], int(allowance * TABLES_SHARE))

    found = [each for each in found if each.document.attachment_id not in whole]
    samples = (passages.sample(each) for each in new if each.attachment_id not in whole)
    found += filter(None, chain(*zip_longest(*samples)))
    chosen = passages.best_parts(found, allowance - sum(each.tokens for each in tables))
    attached = {str(each.pk) for each in documents if each.attachment_id}
    if just_sent - whole or any(part.ref["document"] in attached for part in chosen):
        turn.caveats.append(Caveat.PASSAGES_ONLY)
    return [*pointers, *tables, *([Part("", passages.LEAD)] if chosen else []), *chosen]


def _tables(turn: Turn, documents: list[Document], allowance: int) -> list[Part]:
    """The columns of the first of these documents that have tables, for a model that can query them."""
    if not any(tool["function"]["name"] == TOOL for tool in turn.tools):
        return []
    with_tables = [each for each in dict.fromkeys(documents) if each.may_have_tables][:MAX_DESCRIBED]
    return [passages.tables_part(with_tables).within(allowance)] if with_tables else []


def _sent_whole(prompt: Prompt, newest: Line, files: list[Attachment]) -> set[object]:
    """The ids of the files that are neither too long, nor in a message that is cut or has left the history."""
    lines = [*prompt.history, *([] if "message" in prompt.shortfalls else [newest])]
    refs = {line.row.pk: line.part.ref for line in lines if line.row and "cut" not in line.part.ref}
    return {f.pk for f in files if f.message_id in refs and str(f.pk) not in refs[f.message_id].get(SEARCHED, ())}
