import pytest
from django.core.files.base import ContentFile

from chat.imports.services import import_start, import_undo
from tests.chat.imports.samples import as_bytes
from tests.jobs import run_jobs


@pytest.fixture(autouse=True)
def no_vectors(monkeypatch):
    monkeypatch.setattr("memory.events.embedding.EventBacklog.embed_next", lambda backlog, embedder: False)


@pytest.fixture
def upload(ann):
    """Imports a file to its end."""

    def run(content, name="upload.json", user=ann, **options):
        started = import_start(user=user, file=ContentFile(as_bytes(content), name), **options)
        run_jobs()
        started.refresh_from_db()
        return started

    return run


@pytest.fixture
def undo():
    def run(imported):
        import_undo(user=imported.user, run=imported)
        run_jobs()
        imported.refresh_from_db()

    return run
