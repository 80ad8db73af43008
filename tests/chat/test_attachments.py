import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from chat.conversations import attachments
from chat.models import Attachment
from multimind.llm.models import ChatModel, Provider

PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 32>>stream
BT /F 9 Tf (Rent is due.) Tj ET
endstream endobj
trailer<</Root 1 0 R>>
startxref
0
%%EOF"""


def attach(chat, name, data):
    body = {"content": "Read this.", "files": [SimpleUploadedFile(name, data)]}
    return chat.api.post(f"{chat.url}messages/", body, format="multipart")


def photo():
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x010E] = "Taken at home"
    Image.new("RGB", (40, 30), "red").save(file, "JPEG", exif=exif)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_text_file_reaches_the_model_however_it_was_saved(chat, encoding):
    attach(chat, "菜谱.txt", "先把西红柿切块，\r\n再打两个鸡蛋。".encode(encoding))
    assert "先把西红柿切块，\n再打两个鸡蛋。" in chat.model.sent


def test_a_pdf_stays_in_the_history_and_follows_an_edit(chat):
    attach(chat, "lease.pdf", PDF)
    assert "Rent is due." in chat.hear("When?")
    chat.act(chat.messages()[0], "edit", content="Sum it up.")
    assert "Rent is due." in chat.model.sent
    chat.api.delete(chat.url)
    assert not Attachment.objects.exists()


def test_a_picture_needs_a_model_that_sees_and_loses_its_metadata(api, api_as, bo, pip, chat, model):
    assert "cannot see" in attach(chat, "me.jpg", photo()).data["detail"]
    provider = Provider.objects.create(name="Eyes", base_url=model.url)
    pip.model = ChatModel.objects.create(provider=provider, name="eyes", sees_pictures=True)
    pip.save()
    attach(chat, "me.jpg", photo())
    assert model.last["messages"][-1]["content"][1]["image_url"]["url"].startswith("data:image/jpeg;base64,")
    url = f"/api/v1/attachments/{chat.messages()[0]['attachments'][0]['id']}/"
    assert api.get(url).content.startswith(b"\xff\xd8") and b"Taken at home" not in api.get(url).content
    assert api_as(bo).get(url).status_code == 404


def test_a_page_of_html_is_downloaded_as_text(api, chat):
    attach(chat, "page.html", b"<script>alert(1)</script>")
    response = api.get(f"/api/v1/attachments/{Attachment.objects.get().pk}/")
    assert (response["Content-Type"], response["Content-Disposition"][:10]) == ("text/plain", "attachment")


def test_an_unreadable_file_is_named_and_nothing_is_sent(chat):
    for name, data in {"a.pdf": b"%PDF-1.4 cut", "b.png": b"words", "c.bin": bytes(range(256)) * 4}.items():
        response = attach(chat, name, data)
        assert response.status_code == 400 and name in response.data["detail"]
    assert chat.messages() == []


@pytest.mark.parametrize(
    ("name", "stored"),
    [("shot.png", "shot.jpg"), ("IMG.JPEG", "IMG.JPEG"), ("照片.HEIC", "照片.jpg"), ("at 10.15", "at 10.15.jpg")],
)
def test_a_pictures_name_says_what_is_stored(name, stored):
    assert attachments.attachment_from(name, photo()).name == stored


@pytest.mark.parametrize(
    ("sizes", "status", "cause"),
    [([1] * 11, 400, "at most 10 files"), ([1] * 101, 400, "at most 10 files"), ([1, 20 * 2**20 + 1], 413, "20 MB")],
)
def test_the_limits_are_checked_before_any_file_is_parsed(chat, client, ann, monkeypatch, sizes, status, cause):
    def body():
        return {"content": "Read these.", "files": [SimpleUploadedFile("a.txt", b"a" * size) for size in sizes]}

    monkeypatch.delattr(attachments, "parse")
    client.force_login(ann)
    by_api = chat.api.post(f"{chat.url}messages/", body(), format="multipart")
    by_page = client.post(f"/chat/{chat.id}/send/", body(), headers={"HX-Request": "true"})
    assert by_api.status_code == by_page.status_code == status
    assert cause in by_api.json()["detail"] and cause in by_page.text and "<html" not in by_page.text
