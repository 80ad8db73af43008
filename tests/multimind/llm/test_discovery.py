"""What the environment's provider says about its model."""

import json
import threading
from urllib.parse import urlsplit

import pytest

from multimind.llm import catalogue, servers, targets
from multimind.llm.targets import choose
from tests.site import wait_for


@pytest.fixture(autouse=True)
def no_window_set(db, model, settings):
    settings.CONTEXT_TOKENS = 0


@pytest.mark.parametrize(
    "row",
    [
        pytest.param({"max_model_len": 6000}, id="vLLM"),
        pytest.param({"meta": {"n_ctx": 6000}, "id": "any-name.gguf"}, id="llama.cpp"),
        pytest.param({"context_length": 6000}, id="OpenRouter"),
        pytest.param({"context_window": 6000}, id="Groq"),
    ],
)
def test_the_window_is_read_from_the_server(model, row):
    model.listed = [{"id": "fake"} | row]
    assert (choose(None).context_tokens, choose(None).reply_tokens) == (6000, 1500)


@pytest.mark.parametrize(
    ("preset", "path", "answer"),
    [
        ("ollama", "/api/ps", {"models": [{"name": "fake:latest", "context_length": 6000}]}),
        ("lmstudio", "/api/v0/models", {"data": [{"id": "fake:latest", "loaded_context_length": 6000}]}),
    ],
)
def test_ollama_and_lm_studio_give_the_window_that_a_model_was_loaded_with(model, monkeypatch, preset, path, answer):
    monkeypatch.setitem(servers.TELLING_PORTS, str(urlsplit(model.url).port), preset)
    model.listed = [{"id": "another"}, {"id": "fake:latest"}]
    model.raw(json.dumps(answer).encode(), path=path)
    assert choose(None).context_tokens == 6000
    catalogue.forget()
    assert choose(None).context_tokens == 4096


def test_a_window_that_is_set_wins_and_another_models_is_not_taken(model, settings):
    model.listed = [{"id": "fake", "max_model_len": 6000}, {"id": "other", "max_model_len": 7000}]
    settings.MODEL = "unlisted"
    assert choose(None).context_tokens == 32_000
    settings.MODEL, settings.CONTEXT_TOKENS = "fake", 2000
    assert choose(None).context_tokens == 2000


def test_a_server_that_is_slow_to_list_keeps_nobody_waiting(model, monkeypatch):
    monkeypatch.setattr(catalogue, "FIRST_WAIT_SECONDS", 0)
    model.raw(
        b'{"data": [{"id": "fake", ', b'"max_model_len": 6000}]}', path="/models", hold=(hold := threading.Event())
    )
    assert choose(None).context_tokens == 32_000
    hold.set()
    wait_for(lambda: choose(None).context_tokens == 6000)


def test_a_server_that_restarts_with_another_window_is_followed(model, monkeypatch):
    model.listed = [{"id": "fake", "max_model_len": 6000}]
    assert choose(None).context_tokens == 6000
    model.listed = [{"id": "fake", "max_model_len": 9000}]
    assert choose(None).context_tokens == 6000
    monkeypatch.setattr(catalogue, "FRESH_SECONDS", 0.1)
    wait_for(lambda: choose(None).context_tokens == 9000)


@pytest.mark.parametrize(
    ("listed", "variable", "sees"),
    [([], None, False), (["image"], None, True), ([], True, True), (["image"], False, False)],
)
def test_the_model_sees_pictures_if_the_variable_or_else_the_server_says_so(model, monkeypatch, listed, variable, sees):
    model.listed = [{"id": "fake", "architecture": {"input_modalities": listed}}]
    monkeypatch.setattr(targets, "SEES_PICTURES", variable)
    assert choose(None).sees_pictures == sees


def test_no_preset_has_the_sites_own_port():
    assert 8000 not in [urlsplit(preset.base_url).port for preset in servers.PRESETS.values()]
