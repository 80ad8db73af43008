import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from chat.conversations.folders import folder_create
from chat.conversations.services import PastMessage, conversation_create
from chat.models import Conversation, Folder, Message
from multimind.privacy.erasure import erase
from multimind.privacy.export import export_zip
from multimind.privacy.models import Level
from multimind.privacy.scopes import Scope
from tests.jobs import run_jobs

URL = "/api/v1/conversations/"


@pytest.fixture
def begin(ann, agent):
    def begin(title, **options):
        past = [PastMessage("user", f"About {title}.")]
        return str(conversation_create(user=ann, agent=agent, title=title, past=past, **options).pk)

    return begin


def titles(api, query=""):
    return sorted(row["title"] for row in api.get(URL + query).data["results"])


def test_conversations_are_filed_and_outlast_their_folder(api, begin):
    bees, _tea = begin("Bees"), begin("Tea")
    folder = api.post("/api/v1/folders/", {"name": " The  garden "}).data
    assert folder["name"] == "The garden"
    assert api.post("/api/v1/folders/", {"name": "The garden"}).status_code == 400
    assert api.patch(f"{URL}{bees}/", {"folder": folder["id"]}).data["folder"] == folder["id"]
    assert titles(api, f"?folder={folder['id']}") == ["Bees"]

    assert api.delete(f"/api/v1/folders/{folder['id']}/").status_code == 204
    assert titles(api) == ["Bees", "Tea"] and api.get(f"{URL}{bees}/").data["folder"] is None


def test_nothing_of_someone_elses_can_be_in_a_selection(api, api_as, bo, agent, begin):
    agent.published = True
    agent.save()
    own, theirs = begin("Bees"), str(conversation_create(user=bo, agent=agent).pk)
    foreign = str(folder_create(user=bo, name="Bo's").pk)
    assert api.post(f"{URL}bulk-change/", {"ids": [own], "folder": foreign}).status_code == 404
    for action in ("change", "deletion-preview", "delete"):
        assert api.post(f"{URL}bulk-{action}/", {"ids": [own, theirs], "archived": True}).status_code == 404
    assert titles(api, "?archived=false") == ["Bees"] and Conversation.objects.count() == 2


def test_several_are_archived_and_deleted_with_one_receipt(api, begin, monkeypatch):
    started = timezone.now()  # in the quiet hour, a receipt's scrub is due at the moment of reading
    monkeypatch.setattr("multimind.privacy.upkeep.models.now", lambda: started)
    ids, _kept = [begin("Bees"), begin("Tea")], begin("Sea")
    api.post(f"{URL}bulk-change/", {"ids": ids, "archived": True})
    assert titles(api, "?archived=true") == ["Bees", "Tea"]
    assert "About Tea." in str(api.post(f"{URL}bulk-deletion-preview/", {"ids": ids}).data)
    receipt = api.post(f"{URL}bulk-delete/", {"ids": ids}).data["receipt"]
    assert receipt["counts"]["conversation"] == 2 and [receipt] == api.get("/api/v1/receipts/").data["results"]
    assert [message.content for message in Message.objects.all()] == ["About Sea."]


def test_a_folders_name_is_found_for_forgetting_and_goes_with_the_account(api, ann):
    folder_create(user=ann, name="Divorce")
    found = api.post("/api/v1/forgetting/search/", {"query": "divorce"}).data["results"]
    assert [match["kind"] for match in found] == ["folder"]
    erase(Scope(ann, Level.ACCOUNT))
    assert not Folder.objects.exists()


def test_folders_come_back_from_an_export_and_go_with_its_undoing(ann, bo, api_as, begin):
    begin("Bees", folder=folder_create(user=ann, name="Garden"))
    folder_create(user=ann, name="Empty")
    api, file = api_as(bo), SimpleUploadedFile("export.zip", b"".join(export_zip(ann)))
    run = api.post("/api/v1/imports/", {"file": file}, format="multipart").data
    run_jobs()
    empty, garden = api.get("/api/v1/folders/").data["results"]
    assert (empty["name"], titles(api, f"?folder={garden['id']}")) == ("Empty", ["Bees"])
    api.post(f"/api/v1/imports/{run['id']}/undo/")
    run_jobs()
    assert not Folder.objects.filter(user=bo).exists()


def test_the_sidebar_costs_the_same_for_many_folders(client, ann, begin):
    def queries_after_adding(names):
        for name in names:
            begin(name, folder=(folder := folder_create(user=ann, name=name)))
        with CaptureQueriesContext(connection) as queries:
            assert names[-1] in client.get("/chat/list/", {"folder": folder.pk}).text
        return len(queries)

    client.force_login(ann)
    client.get("/chat/list/")
    assert queries_after_adding(["a"]) == queries_after_adding([f"b{number}" for number in range(10)])
