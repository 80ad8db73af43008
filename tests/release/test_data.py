"""A site and an export of each release, under today's code."""

import hashlib
import io
import json
import re
import zipfile

import pytest
from django.contrib.contenttypes.models import ContentType
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from chat.library.models import Document, Passage
from chat.library.tasks import resume_rereading
from chat.models import Attachment
from memory.tasks import resume_embedding
from multimind.llm.models import Provider
from multimind.privacy.export import export_zip
from tests.chat.conftest import Chat
from tests.jobs import run_jobs
from tests.release import baseline
from tests.release.answers import answer, client_for, known_part


def use_database(name):
    connection.close()
    connection.close_pool()
    connection.settings_dict["NAME"] = name
    ContentType.objects.clear_cache()


def execute(statements):
    with connection.cursor() as cursor:
        cursor.execute(statements)


@pytest.fixture
def upgraded(release, transactional_db, same_site):
    """A database of its own, made by the release's migrations, filled, and then brought up to date."""
    site, usual = baseline.read(release, "site.json"), connection.settings_dict["NAME"]
    name = f"{usual}_release"
    execute(f'DROP DATABASE IF EXISTS "{name}"')
    execute(f"CREATE DATABASE \"{name}\" TEMPLATE template0 ENCODING 'UTF8'")
    use_database(name)
    try:
        MigrationExecutor(connection).migrate(list(site["migrations"].items()))
        data = baseline.read(release, "data.sql.gz").decode()
        execute(re.sub(r"(?m)^INSERT INTO (\w+) ", r"DELETE FROM \1; \g<0>", data))  # migrations make some rows
        call_command("migrate", verbosity=0)
        yield site
    finally:
        use_database(usual)
        execute(f'DROP DATABASE "{name}" WITH (FORCE)')


def test_a_site_of_the_release_reads_back_whole_and_goes_on(release, upgraded, model):
    """One test, because making the database is what takes time."""
    clients = {name: client_for(key) for name, key in upgraded["api_keys"].items()}
    for name, answers in baseline.read(release, "answers.json.gz").items():
        for path, then in answers.items():
            if not path.endswith("/embedding/"):  # an upgrade may have the worker embed turns again
                assert known_part(answer(clients[name], path), then) == then, f"{name}: {path}"

    ann, bo, pip = clients["ann"], clients["bo"], upgraded["agent"]
    digests = dict(Document.objects.kept().values_list("pk", "digest"))
    assert digests or release == "1.0"
    for id, digest in digests.items():
        assert hashlib.sha256(ann.get(f"/api/v1/documents/{id}/original/").content).hexdigest() == digest

    assert answer(ann, "me/")["stand_ins"] and "Rex" in str(answer(ann, "hidden-words/"))
    ann.patch("/api/v1/me/", {"stand_ins": False})
    Provider.objects.update(base_url=model.url)
    for query, words in [("Rex", "is a greyhound"), ("喝什么茶", "乌龙茶")]:
        assert words in answer(ann, f"agents/{pip}/memories/?q={query}")["results"][0]["said"]

    passages = set(Passage.objects.values_list("pk", "page"))
    resume_embedding(0)
    resume_rereading(0)
    run_jobs()
    assert not any(model.objects.filter(read_again=True).exists() for model in (Document, Attachment))
    assert set(Passage.objects.values_list("pk", "page")) == passages
    progress = answer(ann, f"agents/{pip}/memories/embedding/")
    assert progress["embedded"] == progress["total"] > 0
    assert answer(bo, "imports/")["results"][0]["created"]["messages"] == 2

    [later] = [row["id"] for row in answer(ann, "conversations/")["results"] if row["title"] == "Later"]
    chat = Chat(ann, later, model)
    assert "My dog Rex is a greyhound." in json.dumps(chat.context(chat.messages()[1])["parts"], default=str)
    chat.say("Tell me about my greyhound Rex.")
    assert model.headers["Authorization"] == f"Bearer {baseline.PROVIDER_KEY}"
    for remembered in ("Wren", "Leith", "不慌不忙", "Walks at dawn.", "Fond of animals.", "My dog Rex is a greyhound."):
        assert remembered in model.sent

    erasure = ann.post("/api/v1/deletion-requests/", {"scope": "agent", "agent": pip}).data
    run_jobs()
    assert answer(ann, f"deletion-requests/{erasure['id']}/")["receipt"]["remaining"] == 0


def contents(export):
    """What each table says, apart from ids and order."""
    archive = zipfile.ZipFile(io.BytesIO(export))

    def rows(name):
        return [json.loads(line) for line in archive.read(f"{name}.jsonl").splitlines()]

    def columns(name, *fields):
        return sorted([row[field] for field in fields] for row in rows(name))

    def histories(name):
        texts = {entry["id"]: (entry["name"], entry["text"]) for row in rows(name) for entry in row["entries"]}
        revisions = (revision for row in rows(name) for revision in row["revisions"])
        return sorted((r["created_at"], r["author"], [texts[id] for id in r["entry_ids"]]) for r in revisions)

    # Memory is rebuilt, and that of another branch only once the person steps to it.
    in_view = {row["source_id"] for row in rows("messages") if row["current"]}
    documents = ("profiles", "profile-templates", "agent-files", "memory/blocks", "memory/notes")
    return {name: histories(name) for name in documents} | {
        "agents": columns("agents", "name", "greeting"),
        "conversations": columns("conversations", "title", "created_at"),
        "messages": columns("messages", "created_at", "role", "content", "current"),
        "calls": sorted(call["tool"] for row in rows("messages") for call in row["tool_calls"]),
        "summaries": columns("summaries", "text"),
        "events": sorted(
            [r["created_at"], r["said"], r["replied"]] for r in rows("memory/events") if r["source_id"] in in_view
        ),
        "insights": columns("memory/insights", "text", "confidence"),
        "attachments": sorted(archive.read(name) for name in archive.namelist() if name.startswith("attachments/")),
        "avatars": sum(name.startswith("avatars/") for name in archive.namelist()),
    }


def test_an_export_of_the_release_imports_whole(release, api, ann, same_site):
    export = baseline.read(release, "export.zip")
    api.post("/api/v1/imports/", {"file": SimpleUploadedFile("export.zip", export)}, format="multipart")
    run_jobs()
    [report] = answer(api, "imports/")["results"]
    assert (report["status"], [skipped["code"] for skipped in report["skipped"]]) == ("done", ["account"])
    assert all(contents(export).values())
    assert contents(b"".join(export_zip(ann))) == contents(export)
