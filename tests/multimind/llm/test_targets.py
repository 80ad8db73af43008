"""Which model answers, and which never does."""

from uuid import uuid4

import pytest

from multimind.llm import providers
from multimind.llm.errors import ModelError
from multimind.llm.targets import choose, environment_target, providers_in_use


def test_the_agents_model_comes_first_then_the_default_then_the_environment(offer, django_assert_num_queries):
    own = offer("own")
    assert choose(None).model == "fake"
    offer("usual", is_default=True)
    with django_assert_num_queries(1):
        assert choose(own.pk).model == "own"
    assert choose(None).model == choose(uuid4()).model == "usual"


def test_a_model_that_is_no_longer_offered_gives_way(offer):
    assert choose(offer("old", enabled=False).pk).model == "fake"


def test_there_is_only_ever_one_default(offer):
    first = offer("first", is_default=True)
    offer("second", is_default=True)
    first.refresh_from_db()
    assert not first.is_default


def test_local_only_passes_over_every_remote_provider(offer):
    remote = offer("remote", is_default=True)
    offer("a near one", local=True)
    chosen = offer("the chosen one", local=True)
    assert choose(remote.pk, local_only=True).model == "a near one"
    assert choose(chosen.pk, local_only=True).model == "the chosen one"


def test_local_only_takes_the_environments_provider_only_if_it_is_marked_local(db, model, settings):
    with pytest.raises(ModelError, match="local models only"):
        choose(None, local_only=True)
    settings.PROVIDER_IS_LOCAL = True
    assert choose(None, local_only=True).model == "fake"


def test_a_stray_openai_key_alone_connects_nothing(db, model, settings):
    settings.OPENAI_BASE_URL = settings.MODEL = ""
    with pytest.raises(ModelError, match="No model is connected"):
        choose(None)


def test_a_known_address_in_the_environment_brings_its_habits(db, model, settings):
    settings.OPENAI_BASE_URL = "https://api.deepseek.com"
    target = environment_target()
    assert (target.provider, target.json_mode, target.needs_reasoning_back) == ("DeepSeek", "json_object", True)


def test_an_ollama_in_the_environment_gets_its_small_window_unless_one_is_set(db, model, settings):
    settings.OPENAI_BASE_URL, settings.CONTEXT_TOKENS = "http://ollama:11434/v1", 0
    assert environment_target().context_tokens == 4096
    settings.CONTEXT_TOKENS = 16_000
    assert environment_target().context_tokens == 16_000


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "ollama"])
def test_an_ollama_model_is_budgeted_for_the_window_that_ollama_really_gives(offer, host):
    provider = offer("first").provider
    provider.base_url = f"http://{host}:11434/v1"
    (added,) = providers.models_add(provider=provider, listings=[providers.Listing("qwen", None, False)])
    assert (added.context_tokens, added.reply_tokens) == (4096, 1024)


def test_a_key_is_encrypted_and_a_new_secret_key_is_explained(offer, settings):
    model = offer("paid", api_key="sk-secret", is_default=True)
    assert "sk-secret" not in model.provider.sealed_key
    assert choose(None).api_key == "sk-secret"
    settings.SECRET_KEY = "another"
    with pytest.raises(ModelError, match="enter it again"):
        choose(None)


def test_providers_in_use_are_those_that_can_be_sent_text(offer, model):
    offer("near", local=True)
    offer("off", enabled=False)
    assert providers_in_use() == [(model.url.split("/")[2], False), ("near server", True)]


def test_everyone_can_list_the_offered_models_but_not_their_addresses(api, offer, model):
    offer("near", local=True)
    offer("off", enabled=False)
    response = api.get("/api/v1/models/")
    assert [(row["name"], row["is_local"]) for row in response.json()["results"]] == [("near", True)]
    assert model.url not in response.text
