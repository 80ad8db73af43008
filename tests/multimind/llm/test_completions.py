"""The calls that jobs make: whole replies, JSON and embeddings."""

from dataclasses import replace

import pytest
from django.db import connection

from multimind.database import loop
from multimind.llm import client
from multimind.llm.embedders import remote
from multimind.llm.errors import ModelError
from multimind.llm.json_answers import read_json
from multimind.llm.servers import Server
from tests.multimind.llm.conftest import HELLO

SCHEMA = {"type": "object", "required": ["insights"]}


def complete(*arguments, **options):
    done = loop.wait(client.complete(*arguments, **options))
    return done.text, done.prompt_tokens, done.completion_tokens


def formats(model):
    return [request.get("response_format", {}).get("type") for request in model.requests]


@pytest.mark.parametrize("reply", ["<think>Hmm.</think> Tea", "Hmm.</think> Tea"])
def test_a_completion_has_no_reasoning_and_asks_for_no_format(model, target, reply):
    model.reply(reply)
    assert complete(target, HELLO) == ("Tea", 10, 2)
    assert formats(model) == [None]


@pytest.mark.parametrize(("mode", "sent"), [("json_schema",) * 2, ("json_object",) * 2, ("prompt", None)])
def test_the_schema_and_the_word_json_are_in_the_prompt_in_every_mode(model, target, mode, sent):
    complete(replace(target, json_mode=mode), HELLO, schema=SCHEMA)
    assert formats(model) == [sent]
    assert "JSON" in model.sent
    assert '"required": ["insights"]' in model.sent


def test_a_refused_format_degrades_step_by_step(model, target):
    model.raw(b'{"error":{"message":"This type is unavailable now"}}', status=400, times=2)
    assert complete(target, HELLO, schema=SCHEMA)[0] == "Noted."
    assert formats(model) == ["json_schema", "json_object", None]


def test_blanks_from_json_mode_are_asked_for_again_without_it(model, target):
    model.reply("  \n ")
    assert complete(replace(target, json_mode="json_object"), HELLO, schema=SCHEMA) == ("Noted.", 20, 2)
    assert formats(model) == ["json_object", None]


@pytest.mark.django_db(transaction=True)
def test_no_database_connection_is_held_while_waiting(target, monkeypatch):
    held, spawn = [], loop.spawn
    monkeypatch.setattr(loop, "spawn", lambda work: held.append(connection.connection) or spawn(work))
    connection.ensure_connection()
    complete(target, HELLO)
    assert held == [None]


@pytest.mark.parametrize(
    "text",
    [
        '{"a": ["}"]}',
        '```json\n{"a": ["}"]}\n```',
        '<think>Perhaps {"a": ["something longer"]}</think>{"a": ["}"]}',
        'As [1] says, {roughly}: {"a": ["}"]} Anything else?',
    ],
)
def test_json_is_found_wherever_it_is(text):
    assert read_json(text) == {"a": ["}"]}


@pytest.mark.parametrize("text", ["", "No.", "42", '{"insights": [{"insight": "x"}, {"ins', "[" * 100_000])
def test_what_is_not_whole_json_is_none(text):
    assert read_json(text) is None


def embed(model, texts):
    return loop.wait(remote.embed(Server(provider="fake", base_url=model.url), "e", texts))


def test_embeddings_go_in_tens_as_floats_without_empty_strings_or_dimensions(model):
    assert len(embed(model, ["", *"abcdefghijklmnopqrstuv"])) == 23
    assert [len(body["input"]) for body in model.embedded] == [10, 10, 3]
    assert model.embedded[0] == {"model": "e", "input": [" ", *"abcdefghi"], "encoding_format": "float"}


def test_vectors_come_in_order_at_the_length_that_the_server_chose(model):
    model.raw(b"{}", status=429, path="/embeddings")
    model.raw(b'{"data":[{"index":1,"embedding":[4,5,6]},{"index":0,"embedding":[1,2,3]}]}', path="/embeddings")
    assert embed(model, ["a", "b"]) == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("second", [b"", b',{"embedding":[1]}', b',{"embedding":[NaN,1]}', b',{"embedding":"AA=="}'])
def test_missing_or_malformed_vectors_are_refused(model, second):
    model.raw(b'{"data":[{"embedding":[1,2]}%s]}' % second, path="/embeddings")
    with pytest.raises(ModelError, match="could not be read"):
        embed(model, ["a", "b"])


def test_embeddings_come_from_the_default_provider(offer):
    assert not remote.default_server().is_local
    offer("near", local=True, api_key="k", is_default=True)
    server = remote.default_server()
    assert (server.provider, server.api_key, server.is_local) == ("near server", "k", True)
