import threading

import pytest

from multimind.llm import providers, refusals
from multimind.llm.events import Feature
from multimind.llm.models import ChatModel, Provider
from multimind.llm.targets import choose, server_of

FORM = {"name": "Attic", "length_parameter": "max_tokens", "json_mode": "json_schema"}


def saved_key():
    return server_of(Provider.objects.get()).api_key


def test_a_preset_fills_the_form(console):
    assert 'value="https://api.deepseek.com/v1"' in console.get("/admin/llm/provider/add/?preset=deepseek").text


def test_adding_a_provider_leads_to_its_models_and_the_first_becomes_the_default(console, model):
    model.listed = [{"id": "big", "max_model_len": 65536}, {"id": "small"}, {"id": None}]
    form = FORM | {"base_url": f"{model.url}/chat/completions", "api_key": "sk-secret"}
    listing = console.post("/admin/llm/provider/add/", form, follow=True)
    assert "65,536 tokens" in listing.text
    for _ in range(2):
        console.post(listing.request["PATH_INFO"], {"model": ["big", "unlisted"]})
    target = choose(None)
    assert (target.model, target.context_tokens, target.api_key) == ("big", 65536, "sk-secret")
    assert ChatModel.objects.count() == 1


def test_a_key_is_never_shown_again(console, admin_api, provider):
    for response in (
        console.get("/admin/llm/provider/"),
        console.get(f"/admin/llm/provider/{provider.pk}/change/"),
        console.post("/admin/llm/provider/add/", {"api_key": "sk-secret"}),
        admin_api.get("/api/v1/admin/providers/"),
    ):
        assert response.status_code == 200
        assert "sk-secret" not in response.text
        assert provider.sealed_key not in response.text


def test_a_key_stays_until_it_is_removed(console, provider):
    url, form = f"/admin/llm/provider/{provider.pk}/change/", FORM | {"base_url": provider.base_url}
    console.post(url, form)
    assert saved_key() == "sk-secret"
    console.post(url, form | {"remove_key": "on"})
    assert saved_key() == ""


def test_a_saved_key_cannot_be_pointed_at_another_host(console, admin_api, provider):
    moved = {"base_url": "http://elsewhere.invalid/v1"}
    assert "enter the key again" in console.post(f"/admin/llm/provider/{provider.pk}/change/", FORM | moved).text
    assert "api_key" in admin_api.patch(f"/api/v1/admin/providers/{provider.pk}/", moved).json()
    assert Provider.objects.get().base_url == provider.base_url


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("base_url", url) for url in ("host/v1", "ftp://host", "http://[", "http://a:b@host", "http://host:x")),
        ("api_key", "钥匙"),
        ("api_key", "a\nb"),
    ],
)
def test_a_bad_address_or_key_is_refused_by_name(console, admin_api, model, field, value):
    form = FORM | {"base_url": model.url, field: value}
    assert list(console.post("/admin/llm/provider/add/", form).context["adminform"].form.errors) == [field]
    response = admin_api.post("/api/v1/admin/providers/", form)
    assert (response.status_code, field in response.json()) == (400, True)


def test_the_test_button_lists_models_or_asks_one_for_a_word(console, provider, model):
    url = f"/admin/llm/provider/{provider.pk}/test/"
    assert "lists 1 model" in console.post(url, follow=True).text
    ChatModel.objects.create(provider=provider, name="small")
    assert "small (Attic) answered" in console.post(url, follow=True).text
    assert model.last["model"] == "small"


@pytest.fixture
def small(provider):
    return ChatModel.objects.create(provider=provider, name="small")


def test_the_test_tries_a_tool_call_and_json(admin_api, small, model):
    model.call("save_word", when="save_word", word="tea")
    model.reply('{"word": "tea"}', when="response_format")
    verdict = admin_api.post(f"/api/v1/admin/models/{small.pk}/test/").json()
    assert (verdict["ok"], verdict["tools"], verdict["json"]) == (True, True, True)
    assert "Tool calls work. JSON works." in verdict["detail"]


def test_the_test_says_what_does_not_work_and_what_the_server_refused(console, small, model):
    model.fail(400, "small does not support tools", when="save_word")
    page = console.post(f"/admin/llm/provider/{small.provider_id}/test/", follow=True).text
    for finding in ('class="warning"', "answered in", "made no tool call", "did not write the JSON", "refused tools"):
        assert finding in page


def test_a_slow_model_gets_credit_for_the_steps_that_it_finished(small, model, monkeypatch):
    monkeypatch.setattr(providers, "PATIENCE_SECONDS", 2)
    model.reply("Let me see", when="save_word", hold=threading.Event())
    verdict = providers.model_test(model=small)
    assert (verdict.ok, verdict.tools, verdict.json) == (True, None, None)


@pytest.mark.parametrize("status", [200, 400, 401, 402, 403, 404, 413])
def test_a_failed_test_gives_advice_that_suits_an_administrator(small, model, status):
    model.raw(b"<html>", status=status)
    verdict = providers.model_test(model=small)
    assert not verdict.ok
    assert "administrator" not in verdict.detail
    assert "your message" not in verdict.detail


def test_the_administrator_hears_of_a_refusal_until_the_model_is_changed(console, admin_api, small, ann):
    for _ in range(2):
        refusals.record("Attic", "small", [Feature.TOOLS])
    assert console.get("/admin/").text.count("Its server refused tools.") == 1
    concerns = admin_api.get("/api/v1/admin/concerns/").json()["results"]
    assert f"/admin/llm/chatmodel/{small.pk}/change/" in [concern["url"] for concern in concerns]
    admin_api.patch(f"/api/v1/admin/models/{small.pk}/", {"supports_tools": False})
    assert "refused tools" not in console.get("/admin/").text


def test_a_failed_test_quotes_the_provider_as_text_and_without_the_key(console, provider, model):
    model.raw(b'{"error":{"message":"<b>Bad key</b> sk-secret"}}', status=401, path="/models")
    page = console.post(f"/admin/llm/provider/{provider.pk}/test/", follow=True).text
    assert "&lt;b&gt;Bad key" in page
    assert "sk-secret" not in page


def test_a_provider_without_a_list_of_models_is_explained(console, admin_api, provider, model):
    model.raw(b"<html>", path="/models", times=2)
    assert "could not be read" in console.get(f"/admin/llm/provider/{provider.pk}/models/").text
    assert admin_api.get(f"/api/v1/admin/providers/{provider.pk}/models/").status_code == 502


def test_the_default_is_changed_from_the_list(console, provider):
    ChatModel.objects.create(provider=provider, name="old", is_default=True)
    new = ChatModel.objects.create(provider=provider, name="new")
    console.post("/admin/llm/chatmodel/", {"action": "make_default", "_selected_action": [new.pk]})
    assert ChatModel.objects.get(is_default=True) == new


def test_removing_a_provider_returns_its_agents_to_the_default(console, provider, agent):
    agent.model = ChatModel.objects.create(provider=provider, name="small")
    agent.save()
    console.post(f"/admin/llm/provider/{provider.pk}/delete/", {"post": "yes"})
    agent.refresh_from_db()
    assert agent.model is None


def test_the_api_does_what_the_pages_do_and_is_audited(admin_api, model):
    body = {"name": "Attic", "base_url": model.url, "api_key": "sk-secret"}
    provider = admin_api.post("/api/v1/admin/providers/", body).json()
    assert admin_api.get(f"/api/v1/admin/providers/{provider['id']}/models/").json()["results"][0]["name"] == "fake"
    added = admin_api.post("/api/v1/admin/models/", {"provider": provider["id"], "name": "fake"}).json()
    url = f"/api/v1/admin/models/{added['id']}/"
    assert "reply_tokens" in admin_api.patch(url, {"context_tokens": 2048}).json()
    assert admin_api.patch(url, {"is_default": True}).status_code == 200
    assert admin_api.post(f"{url}test/").json()["ok"]
    assert model.headers["Authorization"] == "Bearer sk-secret"
    assert admin_api.delete(url).status_code == 204
    log = admin_api.get("/api/v1/admin/audit-log/").json()["results"]
    assert [(entry["action"], entry["kind"]) for entry in log] == [
        ("deleted", "chatmodel"),
        ("changed", "chatmodel"),
        ("added", "chatmodel"),
        ("added", "provider"),
    ]


def test_the_api_offers_the_presets(admin_api):
    names = [preset["name"] for preset in admin_api.get("/api/v1/admin/providers/presets/").json()["results"]]
    assert names[:4] == ["OpenAI", "Anthropic", "Gemini", "DeepSeek"] and names[-1] == "vLLM"
