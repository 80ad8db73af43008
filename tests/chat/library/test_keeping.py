"""Adding, replacing, erasing, exporting and importing documents."""

from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from chat.imports.services import import_start, import_undo
from chat.library import services
from chat.library.models import Document, Passage, PassageKeyword
from chat.models import StoredFile
from multimind.privacy.erasure import erase
from multimind.privacy.export import export_zip
from multimind.privacy.models import Level
from multimind.privacy.scopes import Scope
from tests.chat.library.conftest import CODE, attach
from tests.jobs import run_jobs
from tests.multimind import office_files


def names():
    return list(Document.objects.kept().values_list("name", flat=True))


def is_empty():
    return not any(model.objects.exists() for model in (Document, StoredFile, Passage, PassageKeyword))


def test_forgetting_finds_a_document_and_takes_its_citations(api, add, chat):
    add("boiler.txt", CODE)
    reply = chat.say("How do I reset the alarm?")
    found = api.post("/api/v1/forgetting/search/", {"query": "zebra42"}).data["results"]
    assert [(each["kind"], each["text"]) for each in found] == [("document", f"boiler.txt: {CODE}")]
    receipt = api.post("/api/v1/forgetting/", {"items": found}).data["receipt"]
    assert receipt["counts"] == {"document": 1} and reply["id"] in str(receipt["beyond_reach"])
    run_jobs()
    assert is_empty() and chat.messages()[-1]["citations"] == [] and "boiler" not in str(chat.context(reply))


def test_the_check_after_forgetting_names_a_document_that_would_be_quoted(api, add):
    boiler = add("boiler.txt", CODE)
    add("garden.txt", "Prune the roses in March.")
    sent = api.post("/api/v1/forgetting/check/", {"query": "pressure alarm"}).data["results"]
    assert [(each["kind"], each["id"]) for each in sent] == [("document", boiler["id"])]


def test_a_refused_replacement_changes_nothing_and_a_good_one_stays_shared(api, url, add):
    old = add("v1.txt", "Old words.", shared=True)
    assert add("v1.txt", "Old words.")["id"] == old["id"]

    def replace(name, data):
        return api.post(f"{url}{old['id']}/replace/", {"file": SimpleUploadedFile(name, data)}, format="multipart")

    assert "v2.docx" in replace("v2.docx", b"Cut short").data["detail"] and names() == ["v1.txt"]
    assert replace("v2.txt", b"New words.").data["shared"] and names() == ["v2.txt"]
    assert not PassageKeyword.objects.filter(term="old").exists()


def test_the_limits_name_themselves(add, monkeypatch):
    add("a.txt", "One.")
    monkeypatch.setattr(services, "MAX_DOCUMENTS", 1)
    assert "at most 1 documents" in add("b.txt", "Two.", status=400)["detail"]
    monkeypatch.setattr(services, "MAX_BYTES", 1)
    assert "larger than" in add("b.txt", "Two.", status=413)["detail"]


def test_a_kept_attachment_outlasts_its_conversation_but_not_a_forgotten_turn(api, ann, start):
    def keep(name):
        attach(chat := start(), name, CODE.encode())
        assert api.post(f"/api/v1/attachments/{chat.messages()[0]['attachments'][0]['id']}/keep/").status_code == 201
        return chat

    api.delete(keep("a.txt").url)
    keep("b.txt")
    erase(Scope(ann, items={"turn": [Document.objects.kept().get(name="b.txt").kept_from_id]}))
    assert names() == ["a.txt"]


def test_what_each_level_of_erasure_takes(api, api_as, ann, bo, pip, url, add):
    api.patch(f"/api/v1/agents/{pip.pk}/", {"published": True})
    add("own.txt", "Mine.")
    shared = add("shared.txt", "Ours.", shared=True)
    add("bo.txt", "His.", by=api_as(bo))
    assert api_as(bo).delete(f"{url}{shared['id']}/").status_code == 403
    for scope, left in [
        (Scope(bo, items={"document": [shared["id"]]}), ["own.txt", "shared.txt", "bo.txt"]),
        (Scope(ann, Level.MEMORY), ["own.txt", "shared.txt", "bo.txt"]),
        (Scope(ann, Level.AGENT, pip.pk), ["shared.txt", "bo.txt"]),
        (Scope(ann, Level.ACCOUNT), ["bo.txt"]),
        (Scope(bo, Level.ACCOUNT), []),
    ]:
        assert erase(scope).receipt["remaining"] == 0 and names() == left
    assert is_empty()


def test_an_export_brings_documents_back_once_and_undo_takes_them(ann, bo, add):
    add("租约.docx", data := office_files.saved(office_files.lease()), shared=True)
    exported = b"".join(export_zip(ann))
    runs = []
    for _time in range(2):
        runs.append(import_start(user=bo, file=ContentFile(exported, "export.zip")))
        run_jobs()
    copy = Document.objects.get(user=bo)
    assert (copy.name, copy.pages, copy.shared, bytes(copy.file.data)) == (
        "租约.docx",
        2,
        True,
        data,
    )
    runs[0].refresh_from_db()
    import_undo(user=bo, run=runs[0])
    run_jobs()
    assert list(Document.objects.values_list("user", flat=True)) == [ann.pk]


def test_the_pages_list_search_and_open_documents(client, ann, pip, add):
    client.force_login(ann)
    pdf = add("<b>.pdf", office_files.pdf("Cover.", CODE), shared=True)
    page = client.get(f"/agents/{pip.pk}/library/", {"q": "alarm"}).text
    assert "&lt;b&gt;.pdf · page 2" in page and "<b>.pdf" not in page
    assert "&lt;b&gt;.pdf" in client.get(f"/agents/{pip.pk}/publish/").text
    address = f"/passages/{Passage.objects.get(page=2).pk}/"
    assert f"/documents/{pdf['id']}/original/#page=2" in client.get(address, headers={"HX-Request": "true"}).text
    assert CODE in client.get(address, follow=True).text
    assert client.get(f"/documents/{pdf['id']}/original/")["Content-Disposition"].startswith("inline")


def test_copies_share_their_bytes_which_go_with_the_last_of_them(api, ann, chat):
    attach(chat, "a.txt", CODE.encode())
    first = chat.messages()[0]
    kept = api.post(f"/api/v1/attachments/{first['attachments'][0]['id']}/keep/").data
    chat.act(first, "edit", content="Read it again.")
    edited = chat.messages()[0]["attachments"][0]["id"]
    assert edited != first["attachments"][0]["id"] and StoredFile.objects.count() == 1
    assert api.get(f"/api/v1/attachments/{edited}/").content == CODE.encode()
    api.delete(chat.url)
    assert api.get(f"/api/v1/documents/{kept['id']}/original/").content == CODE.encode()
    assert erase(Scope(ann, items={"document": [kept["id"]]})).receipt["remaining"] == 0 and is_empty()


def test_the_page_replaces_a_shared_document_only_after_saying_that_the_new_file_is_shared(client, ann, pip, add):
    url = reverse("chat:document-replace", args=[pip.pk, add("a.txt", "Old.", shared=True)["id"]])
    client.force_login(ann)
    page = client.get(reverse("chat:library", args=[pip.pk])).text
    assert f"{url}?shared" in page and "download all of the new file" in page
    answers = [client.post(url + told, {"file": SimpleUploadedFile("b.txt", b"New.")}) for told in ("", "?shared")]
    assert [answer.status_code for answer in answers] == [409, 204]
