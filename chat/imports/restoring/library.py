from django.core.files.base import ContentFile

from chat.imports.models import Addition
from chat.imports.readers.values import array, moment_or_now, text, verbatim
from chat.imports.records import ExportRow, LeftOut, SkipReason
from chat.imports.restoring.ids import ExportTally
from chat.library.models import Document
from chat.library.services import DOCUMENT, document_add


def document_restore(tally: ExportTally, row: ExportRow) -> None:
    """Adds a document, checked like any upload. One that was shared is shared again only with an agent made here."""
    user, fields, name = tally.user, row.fields, text(row.fields.get("name"))
    agent, id = tally.agent_of(fields.get("agent_id")), tally.new_id(fields.get("id"))
    if tally.find(Document.objects.filter(user=user), fields["id"]):
        raise LeftOut(SkipReason.ALREADY, name)
    tally.check_not_erased(fields["id"], DOCUMENT)
    is_new_agent = tally.run.additions.filter(kind=Addition.Kind.AGENT, object_id=agent.pk).exists()
    document = document_add(
        user=user,
        agent=agent,
        file=ContentFile(row.data, name),
        shared=fields.get("shared") is True and is_new_agent,
        transcript=[verbatim(page) for page in array(fields.get("transcript"))],
        id=id,
        kept_local=fields.get("kept_local") is True,
        kept_from_id=tally.source_found(fields.get("kept_from_id")),
        created_at=moment_or_now(fields.get("created_at")),
    )
    if document.pk != id:
        raise LeftOut(SkipReason.ALREADY, name)
    tally.add(Addition.Kind.DOCUMENT, id, agent.pk)
    tally.created["documents"] += 1
