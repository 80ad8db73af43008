"""Providers that fail, and what the person is told."""

import asyncio
import socket
import threading
import traceback
from dataclasses import replace

import pytest

from multimind.database import loop
from multimind.llm import client, transport
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Text
from tests.fake_model import ALWAYS, delta
from tests.multimind.llm.conftest import HELLO


@pytest.mark.parametrize("status", [408, 409, 429, 500, 502, 503])
def test_a_passing_failure_is_tried_again(ask, model, status):
    model.fail(status, times=2)
    assert ask()[0] == Text("Noted.")


def test_tries_run_out(ask, model):
    model.raw(b"<html>Bad gateway</html>", status=502, times=ALWAYS)
    with pytest.raises(ModelError, match="error 502"):
        ask()
    assert len(model.requests) == 1 + len(transport.RETRY_PAUSES)


def test_a_provider_that_asks_for_a_long_wait_is_not_asked_again(ask, model):
    model.raw(b"{}", status=429, headers=[("Retry-After", "600")])
    with pytest.raises(ModelError, match="too many requests"):
        ask()


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (401, b'{"error":{"message":"Incorrect API key: fake-key"}}', "did not accept the site's key"),
        (400, b'[{"error":{"message":"API key not valid. Please pass a valid API key."}}]', "the site's key"),
        (403, b'{"error":{"message":"Invalid API key"}}', "the site's key"),
        (403, b'{"error":{"message":"Your input was flagged","metadata":{"flagged_input":"Hello."}}}', "content rules"),
        (403, b'{"error":{"code":"unsupported_country_region_territory"}}', "region"),
        (403, b'{"error":{"message":"Project p does not have access to model m"}}', "does not allow this request"),
        (403, b"<html>Attention required</html>", "does not allow this request"),
        (403, b'{"error":{"message":"Key limit exceeded"}}', "out of credit"),
        (402, b'{"error":{"message":"Pay up"}}', "out of credit"),
        (429, b'{"error":{"code":"insufficient_quota"}}', "out of credit"),
        (404, b'{"error":"model not found"}', "does not know this model"),
        (422, b'{"detail":[{"input":"Hello."}]}', "refused the request"),
        (400, b'[{"error":{"message":"Hello. is no good"}}]', "refused the request"),
    ],
)
def test_a_lasting_failure_says_what_to_do_and_repeats_neither_key_nor_prompt(ask, model, status, body, advice):
    model.raw(body, status=status)
    with pytest.raises(ModelError, match=advice) as failure:
        ask()
    logged = "".join(traceback.format_exception(failure.value))
    assert "Hello." not in logged
    assert "fake-key" not in logged + failure.value.said
    assert len(model.requests) == 1


def test_a_redirect_is_not_followed(ask, model):
    model.raw(b"", status=307, headers=[("Location", f"{model.url}/chat/completions")])
    with pytest.raises(ModelError, match="address"):
        ask()
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "body",
    [
        b'{"error":{"code":402,"message":"Pay up"}}',
        b'data: {"error":{"code":402,"message":"Pay up"},"choices":[{"finish_reason":"error"}]}\n\n',
        b'data: {"choices":[{"error":{"code":402,"message":"Pay up"}}]}\n\n',
        b'data: {"object":"error","code":402,"message":"Pay up"}\n\n',
    ],
)
def test_an_error_inside_a_200_is_a_failure(ask, model, body):
    model.raw(body)
    with pytest.raises(ModelError, match="out of credit"):
        ask()


def test_an_error_event_before_the_first_word_is_tried_again(ask, model):
    model.raw(delta(role="assistant", content=""), b'data: {"error":{"code":429,"message":"Busy"}}\n\n')
    assert ask()[0] == Text("Noted.")


@pytest.mark.parametrize(
    "end",
    [b"", b'data: {"choices":[{"del', delta("error"), b'data: {"error":{"code":503}}\n\n'],
)
def test_a_reply_without_an_end_is_interrupted_and_not_repeated(ask, model, end):
    model.raw(delta(content="Half") + end)
    with pytest.raises(ModelError, match="Try again"):
        ask()
    assert ask.events == [Text("Half")]
    assert len(model.requests) == 1


def test_words_that_came_before_a_dropped_connection_reach_even_a_slow_reader(model, target):
    model.raw(delta(content="One"), delta(content=" two"), headers=[("Content-Length", "9999")], pause=0.02)
    words = []

    async def read_slowly():
        async for event in client.stream(target, HELLO):
            words.append(event.text)
            await asyncio.sleep(0.2)

    with pytest.raises(ModelError, match="cut off"):
        loop.spawn(read_slowly()).result(10)
    assert words == ["One", " two"]


@pytest.mark.parametrize(
    "body", [b"<html>Welcome</html>", b"data: [1]\n\n", b'data: {"choices":[{"delta":{"content":7}}]}\n\n']
)
def test_something_that_is_not_a_model_is_reported(ask, model, body):
    model.raw(body)
    with pytest.raises(ModelError, match="could not be read"):
        ask()


def test_a_filtered_reply_is_explained(ask, model):
    model.raw(delta("content_filter"))
    with pytest.raises(ModelError, match="content rules"):
        ask()


@pytest.mark.parametrize(
    ("status", "body"),
    [
        pytest.param(400, b'{"error":{"type":"exceed_context_size_error"}}', id="llama.cpp"),
        pytest.param(500, b'{"error":{"type":"exceed_context_size_error"}}', id="older llama.cpp"),
        pytest.param(200, b'error: {"type":"exceed_context_size_error"}\n\n', id="llama.cpp in the stream"),
        pytest.param(400, b'{"error":{"code":"context_length_exceeded"}}', id="OpenAI"),
        pytest.param(400, b'{"object":"error","message":"The maximum context length is 8 tokens."}', id="vLLM"),
        pytest.param(400, b'{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}', id="Anthropic"),
        pytest.param(200, delta("model_context_window_exceeded"), id="GLM"),
        pytest.param(
            400, b'{"error":"The number of tokens to keep is greater than the context length"}', id="LM Studio"
        ),
        pytest.param(
            400, b'{"error":"Trying to keep the first 9 tokens when context the overflows."}', id="older LM Studio"
        ),
        pytest.param(
            429, b'{"error":{"message":"Request too large for o3: Limit 9, Requested 90000."}}', id="OpenAI's 429"
        ),
        pytest.param(400, b'{"error":"This model\'s maximum prompt length is 8"}', id="xAI"),
        pytest.param(400, b'{"error":{"message":"Please reduce the length of the messages."}}', id="Groq"),
        pytest.param(400, b'{"error":{"message":"invalid params, context window exceeds limit"}}', id="MiniMax"),
        pytest.param(400, b'{"error":"prompt too long; exceeded max context length by 9 tokens"}', id="Ollama"),
        pytest.param(413, b"<html>Too large</html>", id="a proxy"),
    ],
)
def test_overflow_is_recognised(ask, model, status, body):
    model.raw(body, status=status)
    with pytest.raises(ContextOverflow):
        ask()
    assert len(model.requests) == 1


def test_openais_ordinary_429_is_not_taken_for_overflow(ask, model):
    model.fail(429, "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000, Requested 2000.")
    assert ask()[0] == Text("Noted.")
    assert model.requests[0] == model.last


def test_a_provider_that_is_down_is_named(ask, target):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = replace(target, provider="Attic", base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        with pytest.raises(ModelError, match="Attic could not be reached"):
            ask(to=down)


def test_silence_ends_the_reply(ask, model, monkeypatch):
    monkeypatch.setattr(transport, "SILENCE_SECONDS", 0.3)
    model.reply("First second", hold=threading.Event())
    with pytest.raises(ModelError, match="stopped answering"):
        ask()


def test_keep_alives_do_not_outlast_the_deadline_of_the_whole_call(ask, model, monkeypatch):
    monkeypatch.setattr(transport, "WHOLE_CALL_SECONDS", 0.1)
    model.raw(*[b": still here\n\n"] * 1000, pause=0.02)
    with pytest.raises(ModelError, match="too long to finish"):
        ask()


def test_a_stand_in_key_does_not_garble_the_providers_words(ask, model, target):
    model.raw(b'{"error":{"type":"exceed_context_size_error"}}', status=400)
    with pytest.raises(ContextOverflow):
        ask(to=replace(target, api_key="x"))
