"""The library's jobs."""

from uuid import UUID

from django.utils import translation
from procrastinate.contrib.django import app

from chat.library import embedding, rereading, scans  # noqa: F401 (`embedding` registers its backlog)
from chat.library.models import Document
from chat.models import Attachment
from memory.embedding import embedding_resume
from multimind.database.jobs import RETRY


@app.task(name=scans.READ_JOB, retry=RETRY)
def read_scan(user_id: str, document_id: str) -> None:
    if document := Document.objects.select_related("user").filter(user=UUID(user_id), pk=document_id).first():
        with translation.override(document.user.language or None):
            scans.page_read(document)


@app.periodic(cron="* * * * *")
@app.task(name="chat.library.tasks.resume_rereading", queueing_lock="resume_rereading")
def resume_rereading(timestamp: int) -> None:
    rereading.rereading_resume()


@app.task(name=rereading.READ_JOB)
def read_again(user_id: str, document_id: str) -> None:
    if document := Document.objects.select_related("user").filter(user=UUID(user_id), pk=document_id).first():
        with translation.override(document.user.language or None):
            rereading.document_reread(document)


@app.task(name=rereading.ATTACHMENT_JOB)
def read_attachment_again(user_id: str, attachment_id: str) -> None:
    waiting = Attachment.objects.filter(message__user=UUID(user_id), pk=attachment_id, read_again=True)
    if attachment := waiting.select_related("file", "message__user").first():
        rereading.attachment_reread(attachment)


@app.task(name="chat.library.tasks.embed")
def embed(user_id: str, document_id: str) -> None:
    """Starts the backlogs, for a job that release 2.0 left on the queue."""
    embedding_resume()
