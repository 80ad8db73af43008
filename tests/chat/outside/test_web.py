"""Web search, and the guard on reading. `fence_in` keeps every connection on this test's own loopback server."""

import asyncio
from ipaddress import ip_address
from unittest.mock import Mock
from urllib.parse import quote

import pytest

from chat.benchmarks.synthetic import pdf_of
from chat.outside.addresses import typed_in
from multimind.errors import OutsideError
from multimind.outbound import guard
from multimind.outbound import web as http
from multimind.parsing.webpage import page_of
from tests.chat.outside.conftest import approve, last_receipt, offered, waiting


def get(address, allowed=("birds.test",), envelope=None):
    return asyncio.run(http.get_page(envelope or Mock(), address, allowed))


def test_the_agent_searches_reads_a_result_and_cites_both(engine, web, start, api, model):
    chat = start()
    chat.say()
    assert "web_search" not in offered(model)
    assert api.patch(chat.url, {"web_search": True}).data["web_search"]
    chat.use("web_search", query="!! puffin season")
    assert waiting(api)[0]["arguments"] == {"query": "puffin season"} and web.queries == []
    model.call("read_page", url=web.at("birds.test") + "#top")
    approve(api)
    assert web.queries == ["puffin season"] and "javascript" not in model.sent and web.visits == []
    approve(api)
    assert "single chick" in model.sent and "Seabirds of the north" in model.sent and "Sitemenu" not in model.sent
    cited = chat.messages()[-1]["citations"]
    assert [(each["name"], each["url"]) for each in cited] == [("Puffins", web.at("birds.test"))] * 2
    assert api.post("/api/v1/forgetting/search/", {"query": "burrow"}).data["results"]
    api.delete(chat.url)
    assert last_receipt(api)["search_engines"] == ["Searx"]


def test_only_a_typed_or_returned_address_is_read(engine, web, start, api, model):
    chat, typed = start(web_search=True), web.at("birds.test", "/notes")
    start().say(f"Elsewhere: {web.at('birds.test', '/other')}")
    model.reply(f"See {web.at('birds.test', '/mine')}")
    chat.say(f"看看{typed}这个页面。")
    for made_up in (f"{typed}?name=Ann", f"{typed}/Ann", web.at("birds.test", "/other"), web.at("birds.test", "/mine")):
        assert "Only an address that you typed" in chat.use("read_page", url=made_up)["tool_calls"][0]["detail"]
    chat.use("read_page", url=typed)
    assert approve(api)["status"] == "done" and [path for _host, path in web.visits] == ["/notes"]


def test_search_is_off_in_groups_and_with_local_models_only(engine, start, api, pip, model, settings):
    settings.PROVIDER_IS_LOCAL = True
    assert api.patch(start(group=True).url, {"web_search": True}).status_code == 400
    chat = start(web_search=True)
    pip.agent_settings.update(local_only=True)
    chat.say()
    assert "web_search" not in offered(model)
    assert api.post("/api/v1/conversations/", {"agent": pip.pk, "web_search": True}).status_code == 400


def test_the_test_says_what_searxng_lacks(engine, web, admin_api):
    assert admin_api.post("/api/v1/admin/web-search/test/").data == {"results": 1}
    web.formats.remove("json")
    assert "search.formats must list json" in admin_api.post("/api/v1/admin/web-search/test/").data["detail"]
    assert admin_api.patch("/api/v1/admin/web-search/", {"allowed_hosts": "http://wiki.lan"}).status_code == 400


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("Read https://a.test/x?y=1.", "https://a.test/x?y=1"),
        ("(see https://a.test/wiki/Tea_(meal))", "https://a.test/wiki/Tea_(meal)"),
        ("[https://b.test](https://a.test/x)", "https://a.test/x"),
        ("请看https://a.test/海鹦，谢谢", "https://a.test/海鹦"),
        ("what is on www.a.test/news?", "https://www.a.test/news"),
    ],
)
def test_addresses_are_found_as_people_type_them(text, address):
    assert address in typed_in(text)


def test_which_addresses_count_as_public():
    """Only arithmetic: nothing here is looked up or connected to."""
    private = (
        "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 :: ::1 fe80::1 fd00::1"
    )
    wrapped = "ff0e::1 fec0::1 ::ffff:10.1.2.3 64:ff9b::10.1.2.3 2002:a01:203:: ::10.1.2.3"
    assert [each for each in f"{private} {wrapped}".split() if guard.is_public(ip_address(each))] == []
    assert all(guard.is_public(ip_address(each)) for each in ("93.184.0.1", "2606:2800::1", "64:ff9b::93.184.0.1"))


@pytest.mark.parametrize("host", ["inside.test", "127.0.0.1", "birds.test.inside.test"])
def test_a_private_address_is_refused_directly_and_after_a_redirect(web, host):
    for address in (web.at(host), web.at("birds.test", f"/go/{quote(web.at(host), safe='')}")):
        with pytest.raises(OutsideError, match="not a public address"):
            get(address)
    assert [visited for visited, _path in web.visits] == [f"birds.test:{web.server_port}"]


def test_the_address_that_was_checked_is_the_one_connected_to(web, monkeypatch):
    answers = [["127.0.0.1"]]

    async def resolve_once(host):
        return answers.pop()

    monkeypatch.setattr(guard, "resolve", resolve_once)
    monkeypatch.setattr(guard, "is_public", lambda address: address.is_loopback)
    assert get(web.at("public.test"), allowed=()).status == 200
    assert web.visits == [(f"public.test:{web.server_port}", "/puffins")]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/loop", "more than 5 times"),
        ("/huge", "more than 5 MB"),
        ("/slow", "did not answer"),
        ("/go/gopher:x", "Only http"),
    ],
)
def test_a_page_is_capped(web, monkeypatch, path, message):
    monkeypatch.setattr(http, "MAX_SECONDS", 0.3 if path == "/slow" else 20)
    with pytest.raises(OutsideError, match=message):
        get(web.at("birds.test", path))


def test_a_page_is_read_in_its_own_encoding(web):
    answer = get(web.at("birds.test", "/chinese"))
    page = page_of(answer.body, answer.media_type, answer.charset)
    assert page.title == "海鹦" and "崖顶的洞里" in page.text


@pytest.mark.parametrize("address", ["http://10.0.0.1/", "ftp://birds.test/"])
def test_a_page_that_is_refused_is_not_recorded_as_told(web, address):
    with pytest.raises(OutsideError):
        get(address, envelope=(envelope := Mock()))
    envelope.disclose.assert_not_called()


def test_searxngs_answers_and_infoboxes_reach_the_model(engine, web, start, api, model):
    box = {"infobox": "Puffin", "id": web.at("wiki.test"), "content": "Any of three auks."}
    web.direct = {"answers": [{"answer": "12 km is 7.5 mi", "url": None}, "An older form."], "infoboxes": []}
    chat = start(web_search=True)
    chat.use("web_search", query="12 km in mi")
    approve(api, always=True)
    assert "7.5 mi\nAn older form." in model.sent and "Seabirds" in model.sent
    web.direct, web.results = {"infoboxes": [box]}, []
    assert [each["name"] for each in chat.use("web_search", query="puffin")["citations"]] == ["Puffin"]
    assert "three auks" in model.sent


@pytest.mark.parametrize(("head", "charset"), [("", "ISO-8859-1"), ('<meta charset="iso-8859-1">', None), ("", None)])
def test_a_page_labelled_latin_1_is_read_as_a_browser_reads_it(head, charset):
    html = f"<html><head>{head}</head><body><p>{'It’s €5 at the café by the harbour. ' * 9}</p></body></html>"
    assert "It’s €5 at the café" in page_of(html.encode("cp1252"), "text/html", charset).text


def test_a_pdf_is_read_whatever_its_server_calls_it():
    assert "Tide tables" in page_of(pdf_of([["Tide tables"]]), "application/octet-stream", None).text
