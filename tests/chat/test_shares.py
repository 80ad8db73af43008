import io
import json
import zipfile
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from chat.models import Message
from chat.sharing.models import Share
from multimind.accounts.models import SitePolicy, User
from multimind.privacy.export import export_zip

URL = "/api/v1/shares/"


@pytest.fixture
def share(api):
    def share(*messages, **more):
        response = api.post(URL, {"messages": [message["id"] for message in messages], **more})
        assert response.status_code == 201, response.data
        return response.data

    return share


@pytest.fixture
def bos_page(bo):
    client = Client()
    client.force_login(bo)
    return client


def allow_public(allowed=True):
    SitePolicy.objects.update_or_create(pk=1, defaults={"public_links": allowed})


def test_a_link_shows_the_chosen_words_and_nothing_around_them(chat, share, model, set_profile, bos_page, api_as, bo):
    set_profile({"condition": "gout"})
    chat.say("I worry about debts.")
    model.reply("<think>They have gout.</think>Make **stew** <script>.")
    file = SimpleUploadedFile("payslip.txt", b"A recipe for a salary.")
    chat.api.post(f"{chat.url}messages/", {"content": "A recipe, please.", "files": [file]}, format="multipart")
    made = share(*reversed(chat.messages()[-2:]))

    page, read = bos_page.get(made["url"]).text, api_as(bo).get(f"{URL}{made['id']}/").data
    assert [each["content"] for each in read["messages"]] == ["A recipe, please.", "Make **stew** <script>."]
    assert "<strong>stew</strong> &lt;script&gt;" in page and "ann shared this" in page
    assert not [word for word in ("gout", "debts", "payslip", "salary", chat.id) if word in page + json.dumps(read)]


def test_a_link_keeps_to_the_words_that_were_previewed(chat, share, model, bos_page):
    model.reply("Stew.")
    made = share(reply := chat.say())
    model.reply("Soup.")
    chat.act(reply, "regenerate")
    Message.objects.filter(pk=reply["id"]).update(content="Stew. Then a secret.")
    page = bos_page.get(made["url"]).text
    assert "Stew." in page and "Soup" not in page and "secret" not in page


def test_a_reworded_reply_is_marked(chat, share, bos_page):
    made = share(chat.act(chat.say(), "edit", content="Eat sweets.").data)
    assert made["messages"][0]["edited"] and "Edited by the person" in bos_page.get(made["url"]).text


def test_a_public_link_needs_the_administrators_leave_for_as_long_as_it_lasts(api, chat, share):
    reply = chat.say()
    assert api.post(URL, {"messages": [reply["id"]], "public": True}).status_code == 403
    allow_public()
    public, inside = share(reply, public=True), share(reply)
    page = Client().get(public["url"])
    assert page.status_code == 200 and page["X-Robots-Tag"] == "noindex" and "ann " not in page.text
    assert public["shared_by"] is None and Client().get(inside["url"]).status_code == 302
    allow_public(False)
    assert Client().get(public["url"]).status_code == Client().get(f"/shares/{uuid4()}/").status_code == 302


def test_only_its_maker_revokes_a_link_and_it_is_listed_as_told(api, api_as, ann, bo, chat, share, client, bos_page):
    made = share(reply := chat.say())
    assert share(reply)["id"] == made["id"]
    client.force_login(ann)
    assert f"/shares/{made['id']}/revoke/" in client.get("/privacy/told/").text
    assert api_as(bo).delete(f"{URL}{made['id']}/").status_code == 404 and api_as(bo).get(URL).data["results"] == []
    assert api.delete(f"{URL}{made['id']}/").status_code == 204
    assert bos_page.get(made["url"]).status_code == 404
    assert [each["times"] for each in api.get("/api/v1/told/").data["results"] if each["kind"] == "link"] == [1]


def test_a_link_loses_each_erased_turn_and_goes_with_the_last(api, chat, share):
    first, second = chat.say("One."), chat.say("Two.")
    made = share(first, second)
    for reply, left in ((first, [second["id"]]), (second, None)):
        items = {"items": [{"kind": "turn", "id": Message.objects.get(pk=reply["id"]).source_id}]}
        assert "links that you shared" in str(api.post("/api/v1/forgetting/preview/", items).data["changes"])
        assert len(api.post("/api/v1/forgetting/", items).data["receipt"]["beyond_reach"]["links"]) == 1
        messages = api.get(f"{URL}{made['id']}/").data.get("messages")
        assert (messages and [each["id"] for each in messages]) == left
    assert not Share.objects.exists()


def test_a_link_is_closed_while_its_account_is(ann, chat, share, bos_page):
    made = share(chat.say())
    User.objects.filter(pk=ann.pk).update(locked=True)
    assert bos_page.get(made["url"]).status_code == 404


def test_only_finished_messages_of_ones_own_in_one_conversation_can_be_shared(api, api_as, bo, start):
    group = start(group=True)
    own, bos, elsewhere, running = group.say(), group.joined_by(api_as(bo)).say(), start().say(), group.say()
    Message.objects.filter(pk=running["id"]).update(status="streaming")
    tries = ([], [own, elsewhere], [own, bos], [running])
    statuses = [api.post(URL, {"messages": [each["id"] for each in messages]}).status_code for messages in tries]
    assert statuses == [400, 400, 404, 409] and not Share.objects.exists()


def test_an_export_lists_links_without_opening_them(ann, chat, share):
    made = share(reply := chat.say())
    exported = zipfile.ZipFile(io.BytesIO(b"".join(export_zip(ann))))
    assert json.loads(exported.read("shares.jsonl"))["message_ids"] == [reply["id"]]
    assert not [name for name in exported.namelist() if made["id"].encode() in exported.read(name)]


def test_lists_of_messages_show_a_reply_without_its_markdown(chat, share, model, client, ann):
    model.reply("## Stew\n\nAdd **salt** & [pepper](https://example.org).")
    reply = chat.say("What is 2 ** 3?")
    share(reply)
    client.force_login(ann)
    dialog = " ".join(client.get(f"/chat/messages/{reply['id']}/share/").text.split())
    assert "What is 2 ** 3?" in dialog and "Stew Add salt &amp; pepper." in dialog
    assert "Stew Add salt &amp; pepper." in " ".join(client.get("/privacy/told/").text.split())
