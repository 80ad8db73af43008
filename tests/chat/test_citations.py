from uuid import uuid4

from chat.conversations.citations import Citation
from chat.models import Message
from chat.turn import footnotes


def test_a_reply_cites_a_web_page_for_as_long_as_its_source_exists(chat, client, ann, monkeypatch):
    page = Citation(id=uuid4(), name="Tides <b>", url="https://example.org/tides", is_external=True)
    sources = [page]
    monkeypatch.setitem(footnotes._READERS, "page", lambda user, ids: [each for each in sources if each.id in ids])
    reply = chat.say()
    assert reply["citations"] == []
    ref = {"kind": "page", "cited": str(page.id)}
    Message.objects.filter(pk=reply["id"]).update(sent={"parts": [{"kind": "time"}, ref, ref]})

    client.force_login(ann)
    assert [(each["name"], each["url"]) for each in chat.messages()[-1]["citations"]] == [(page.name, page.url)]
    html = client.get(f"/chat/{chat.id}/").text
    assert 'href="https://example.org/tides" target="_blank"' in html and "Tides &lt;b&gt;" in html
    sources.clear()
    assert chat.messages()[-1]["citations"] == []
