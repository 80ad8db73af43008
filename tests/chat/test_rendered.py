import pytest
from django.utils import translation

from chat.models import Message
from chat.rendering import markdown, rendered

LONG = "The **zebra** costs $x^2$. " * 20 + "\n```\ncode\n```"


@pytest.fixture
def page(api, client, ann, pip):
    messages = [{"role": role, "content": LONG} for role in ("user", "assistant") * 3]
    id = api.post("/api/v1/conversations/", {"agent": pip.pk, "messages": messages}).data["id"]
    client.force_login(ann)
    return lambda: client.get(f"/chat/{id}/").text


def test_a_second_view_renders_nothing_in_any_language(page, monkeypatch):
    assert page().count("<strong>zebra</strong>") == 60
    monkeypatch.delattr(markdown, "neutral_blocks")
    assert page().count("<strong>zebra</strong>") == 60
    with translation.override("zh-hans"):
        assert "复制代码" in rendered.html_of(Message.objects.filter(role="assistant").first())


def test_new_text_or_a_new_renderer_renders_again(page, monkeypatch):
    page()
    Message.objects.update(content=LONG.replace("zebra", "okapi"))
    assert "<strong>okapi</strong>" in page()
    Message.objects.update(html="stale")
    monkeypatch.setattr(rendered, "_renderer_version", lambda: b"next")
    assert "<strong>okapi</strong>" in page()


def test_a_reply_that_was_erased_while_it_was_rendered_stays_erased(page, api):
    reply = Message.objects.filter(role="assistant").first()
    api.delete(f"/api/v1/conversations/{reply.conversation_id}/")
    rendered.html_of(reply)
    assert not Message.objects.exists()


def test_kept_html_is_read_in_one_query(page, django_assert_num_queries):
    page()
    replies = list(Message.objects.filter(role="assistant").defer("html"))
    with django_assert_num_queries(1):
        rendered.prefetch_html(replies)
        assert all("zebra" in rendered.html_of(reply) for reply in replies)
