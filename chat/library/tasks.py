"""The library's jobs. They import their services late, because those services put them on the queue."""

from uuid import UUID

from django.utils import translation
from procrastinate.contrib.django import app

from chat.library.models import Document
from multimind.database.jobs import RETRY
from multimind.llm.priority import RETRY_SECONDS, Busy


def _document(user_id: str, document_id: str) -> Document | None:
    return Document.objects.select_related("user", "agent").filter(user=UUID(user_id), pk=document_id).first()


@app.task(name="chat.library.tasks.embed")
def embed(user_id: str, document_id: str) -> None:
    """Embeds one batch of passages. It is not retried: `resume_embedding` finds whatever a failure left."""
    from chat.library.embedding import passages_embed

    if document := _document(user_id, document_id):
        passages_embed(document)


@app.periodic(cron="* * * * *")
@app.task(name="chat.library.tasks.resume_embedding", queueing_lock="resume_embedding_passages")
def resume_embedding(timestamp: int) -> None:
    from chat.library.embedding import embedding_resume

    embedding_resume()


@app.task(name="chat.library.tasks.read_scan", retry=RETRY)
def read_scan(user_id: str, document_id: str) -> None:
    from chat.library.scans import page_read, reading_start

    if document := _document(user_id, document_id):
        try:
            with translation.override(document.user.language or None):
                page_read(document)
        except Busy:
            reading_start(document, delay=RETRY_SECONDS)
