"""What is particular to each hosted provider, as its documents describe it."""

import json
from dataclasses import replace

import pytest
from openai.types.responses import response_create_params
from pydantic import TypeAdapter

from multimind.database import loop
from multimind.llm import catalogue, servers
from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Feature, Reasoning, Text, ToolRequest
from tests.fake_model import ALWAYS, delta, ending, event

LOOK = {"type": "function", "function": {"name": "look", "parameters": {"type": "object", "properties": {}}}}
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
TALK = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": "Hi."},
    {"role": "assistant", "content": "Hello."},
    {"role": "user", "content": [{"type": "text", "text": "What is it?"}, PICTURE]},
]
MARK = {"cache_control": {"type": "ephemeral"}}
USE_RESPONSES = "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses."


@pytest.fixture
def be(model, monkeypatch):
    """Puts a preset's provider at the fake's address."""
    return lambda name: monkeypatch.setitem(servers.PRESETS, name, replace(servers.PRESETS[name], base_url=model.url))


def responded(model, *events, **response):
    usage = {"input_tokens": 90, "input_tokens_details": {"cached_tokens": 64}, "output_tokens": 7}
    response = {"status": "completed", "usage": usage} | response
    last = {"type": f"response.{response['status']}", "response": response}
    model.raw(*map(event, [{"type": "response.created"}, *events, last]), path="/responses")


def said(text):
    return {"type": "response.output_text.delta", "delta": text}


def result_of(done):
    return [*TALK, done.message, {"role": "tool", "tool_call_id": "c1", "content": "A gull."}]


def test_openai_thinks_and_calls_tools_in_one_request_that_is_not_stored(ask, model, be):
    be("openai")
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    call = {"type": "function_call", "call_id": "c1", "name": "look", "arguments": "{}"}
    responded(model, *({"type": "response.output_item.done", "item": item} for item in (thought, call)))
    done = ask(TALK, tools=[LOOK], options={"reasoning_effort": "high"})[-1]
    assert (done.tool_calls, done.refused, len(model.requests)) == ([ToolRequest("c1", "look", "{}")], (), 1)
    assert (done.prompt_tokens, done.cached_tokens, done.completion_tokens) == (90, 64, 7)
    assert (model.last["store"], model.last["reasoning"]) == (False, {"effort": "high"})

    responded(model, said("A "), said("gull."))
    assert ask(result_of(done), tools=[LOOK])[:2] == [Text("A "), Text("gull.")]
    output = {"type": "function_call_output", "call_id": "c1", "output": "A gull."}
    assert model.last["input"][-3:] == [thought, call, output]
    sdks_own = TypeAdapter(response_create_params.ResponseCreateParamsStreaming)
    checked = sdks_own.validate_python(model.last)
    assert checked.keys() == model.last.keys() and list(checked["tools"]) == model.last["tools"]


def test_openai_is_given_a_json_schema_as_the_format_of_its_text(ask, model, be):
    be("openai")
    responded(model, said("{}"))
    ask(options={"response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": {}}}})
    assert model.last["text"] == {"format": {"type": "json_schema", "name": "a", "schema": {}}}


def test_a_response_that_is_cut_or_fails_says_why(ask, model, be):
    be("openai")
    responded(model, said("A"), status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    assert ask()[-1].finish_reason == "length"
    responded(model, status="failed", error={"code": "context_length_exceeded", "message": "Too long."})
    with pytest.raises(ContextOverflow):
        ask()


def test_an_openai_model_that_may_not_stream_answers_whole(ask, model, be):
    be("openai")
    refusal = {"error": {"message": "Your organization must be verified to stream this model."}}
    model.raw(json.dumps(refusal).encode(), status=400, path="/responses")
    output = [{"type": "message", "content": [{"type": "output_text", "text": "Hi."}]}]
    model.raw(json.dumps({"object": "response", "status": "completed", "output": output}).encode(), path="/responses")
    assert ask()[-1].text == "Hi."


def test_an_openai_model_that_does_not_think_is_not_asked_for_its_reasoning(ask, model, be):
    be("openai")
    refusal = b'{"error": {"message": "Encrypted content is not supported with this model."}}'
    model.raw(refusal, status=400, path="/responses")
    responded(model, said("Hi."))
    assert ask(tools=[LOOK])[-1].refused == () and "include" not in model.last


def test_a_setting_that_responses_lacks_keeps_a_request_at_chat_completions(ask, model, be):
    be("openai")
    ask(options={"stop": ["."]})
    assert model.last["stop"] == ["."]


def test_a_gateway_that_asks_for_responses_gets_them_from_then_on(ask, model):
    model.fail(400, USE_RESPONSES, times=ALWAYS)
    for _reply in range(2):
        responded(model, said("Hi."))
        assert ask(tools=[LOOK])[-1].refused == ()
    assert ["input" in request for request in model.requests] == [False, True, True]


def test_a_gateway_without_responses_keeps_its_tools_by_not_thinking(ask, model):
    model.fail(400, USE_RESPONSES)
    assert ask(tools=[LOOK])[-1].refused == (Feature.REASONING,)
    assert (model.last["tools"], model.last["reasoning_effort"]) == ([LOOK], "none")


def test_claude_at_openrouter_is_asked_to_cache_up_to_the_new_message(ask, model, be, target):
    be("openrouter")
    ask(TALK, to=replace(target, model="anthropic/claude-sonnet-5"))
    assert ["cache_control" in str(message) for message in model.last["messages"]] == [True, False, True, False]
    ask(TALK)
    assert model.last["messages"] == TALK


def test_anthropic_is_spoken_to_in_its_own_protocol_which_caches(ask, model, be, target):
    be("anthropic")
    claude = replace(target, model="claude-sonnet-5")
    usage = {"input_tokens": 5, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 100}
    call = {"type": "tool_use", "id": "c1", "name": "look", "input": {}}
    events = [
        {"type": "message_start", "message": {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Hm."}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "signed"}},
        {"type": "ping"},
        {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "Wait."}},
        {"type": "content_block_start", "index": 2, "content_block": call},
        {"type": "content_block_delta", "index": 2, "delta": {"type": "input_json_delta", "partial_json": '{"a":1}'}},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}},
        {"type": "message_stop"},
    ]
    model.raw(*map(event, events), path="/messages", times=2)
    *words, done = ask(TALK, to=claude, tools=[LOOK])
    assert words == [Reasoning("Hm."), Text("Wait.")] and done.tool_calls == [ToolRequest("c1", "look", '{"a":1}')]
    assert (done.prompt_tokens, done.cached_tokens, done.completion_tokens) == (125, 100, 9)

    ask(result_of(done), to=claude, tools=[LOOK])
    _hi, hello, question, calling, result = (message["content"] for message in model.last["messages"])
    assert model.last["system"] == [{"type": "text", "text": "Be kind."} | MARK] and hello[0].items() > MARK.items()
    assert question[1]["source"] == {"type": "base64", "media_type": "image/png", "data": "AAAA"}
    assert calling[::2] == [{"type": "thinking", "thinking": "Hm.", "signature": "signed"}, call | {"input": {"a": 1}}]
    assert result[0].items() > ({"type": "tool_result", "tool_use_id": "c1"} | MARK).items()


def test_anthropic_lists_its_models_for_its_own_headers(model, be, target):
    be("anthropic")
    model.listed = [{"id": "claude", "max_input_tokens": 500_000, "capabilities": {"image_input": {"supported": True}}}]
    assert loop.wait(catalogue.list_models(target)) == [catalogue.Listing("claude", 500_000, True)]
    assert (model.headers["x-api-key"], model.headers["anthropic-version"]) == ("fake-key", "2023-06-01")


def test_geminis_models_are_listed_by_the_names_that_it_takes(model, be, target):
    be("gemini")
    model.listed = [{"id": "models/gemini-3-flash"}]
    assert [listing.name for listing in loop.wait(catalogue.list_models(target))] == ["gemini-3-flash"]


def test_geminis_thinking_is_counted(ask, model):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 512}
    model.raw(delta("stop", content="Hi."), event({"choices": [], "usage": usage}))
    assert ask()[-1].completion_tokens == 502


def test_geminis_malformed_call_is_tried_again_and_then_named(ask, model):
    malformed = ending("function_call_filter: MALFORMED_FUNCTION_CALL", 0)
    model.raw(malformed)
    assert ask()[-1].text == "Noted."
    model.raw(malformed, times=ALWAYS)
    with pytest.raises(ModelError, match="garbled the call"):
        ask()


def test_dashscopes_throttle_is_waited_out(ask, model):
    help_page = "https://help.aliyun.com/zh/model-studio/error-code#token-limit"
    model.fail(429, f"insufficient_quota: You exceeded your current quota. For details, see: {help_page}")
    assert ask()[-1].text == "Noted."


def test_deepseek_stops_thinking_by_its_own_switch(ask, model, be):
    be("deepseek")
    ask(options={"reasoning_effort": "none"})
    assert model.last["thinking"] == {"type": "disabled"} and "reasoning_effort" not in model.last


def tool(name, **properties):
    return {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}}


@pytest.mark.parametrize(
    ("status", "objection", "schema", "simpler"),
    [
        (400, "Failed to initialize samplers: failed to parse grammar", {"type": "string", "maxLength": 77777}, 2),
        (500, "JSON schema conversion failed:\nError resolving ref", {"$ref": "#/77777"}, 2),
        (500, "JSON schema conversion failed:\nUnrecognized schema", {"not": {"const": 77777}, "maxLength": 5}, 3),
    ],
)
def test_a_schema_that_llama_cpp_cannot_compile_is_simplified_once(ask, model, status, objection, schema, simpler):
    model.fail(status, objection, when="77777", times=ALWAYS)
    for _reply in range(2):
        assert ask(tools=[tool("look"), tool("find", pattern=schema)])[-1].refused == ()
    assert len(model.requests) == simpler + 1
    assert "pattern" in model.last["tools"][1]["function"]["parameters"]["properties"]


def test_many_faulty_tools_are_all_left_out_and_paid_for_once(ask, model):
    names = [f"bad{letter}" for letter in "abcdefghijkl"]
    for name in names:
        model.fail(400, f"Invalid schema for function '{name}'", when=name, times=ALWAYS)
    for _reply in range(2):
        assert ask(tools=[*map(tool, names), LOOK])[-1].refused == (Feature.SOME_TOOLS,)
    assert (model.last["tools"], len(model.requests)) == ([LOOK], len(names) + 2)


def test_what_one_request_lost_is_not_taken_from_another(ask, model):
    model.fail(400, "These tools are not supported")
    assert ask(tools=[LOOK, tool("odd")])[-1].refused == (Feature.TOOLS,)
    assert ask(tools=[LOOK])[-1].refused == ()
