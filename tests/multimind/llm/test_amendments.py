"""How a request changes when a provider objects, and what the caller hears of it."""

from dataclasses import replace

import pytest

from multimind.llm.errors import ContextOverflow, ModelError
from multimind.llm.events import Feature, Reasoning, Text
from tests.fake_model import ALWAYS, delta, ending

TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object", "additionalProperties": False}}}
    for name in ("look", "note")
]
TOOLS_WITH_EFFORT = "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions."
NO_NONE = "Unsupported value: 'reasoning_effort' does not support 'none' with this model."


def dropped(model):
    return set(model.requests[0]) - set(model.last)


def efforts(model):
    return [request.get("reasoning_effort") for request in model.requests]


@pytest.mark.parametrize("name", ["temperature", "top_p", "stop", "presence_penalty", "frequency_penalty"])
def test_a_refused_setting_is_left_out_and_reported(ask, model, name):
    model.raw(b'{"error":{"message":"Unsupported value.","param":"%s"}}' % name.encode(), status=400)
    options = {"temperature": 0.5, "top_p": 0.9, "stop": ["."], "presence_penalty": 1, "frequency_penalty": 1}
    assert ask(options=options)[-1].refused == (Feature.SAMPLING,)
    assert dropped(model) == {name}


def test_xai_names_a_refused_penalty_in_camel_case(ask, model):
    model.fail(400, "Argument not supported on this model: presencePenalty")
    ask(options={"presence_penalty": 1})
    assert dropped(model) == {"presence_penalty"}


@pytest.mark.parametrize(
    ("objection", "name"),
    [
        ("Unknown parameter: stream_options", "stream_options"),
        ("parallel_tool_calls is not supported with these tools", "parallel_tool_calls"),
        ("This model does not support tool_choice with tools", "tool_choice"),
        ("Tools are not supported with streaming", "stream_options"),
    ],
)
def test_a_narrower_change_comes_before_dropping_tools(ask, model, objection, name):
    model.fail(400, objection)
    assert ask(tools=TOOLS, options={"tool_choice": "auto", "parallel_tool_calls": True})[-1].refused == ()
    assert dropped(model) == {name}


@pytest.mark.parametrize("effort", [None, "high"])
def test_newer_openai_models_keep_their_tools_by_not_thinking(ask, model, effort):
    model.fail(400, TOOLS_WITH_EFFORT)
    assert ask(tools=TOOLS, options={"reasoning_effort": effort})[-1].refused == (Feature.REASONING,)
    assert (model.last["tools"], efforts(model)) == (TOOLS, [effort, "none"])


def test_a_model_that_knows_no_none_keeps_its_tools_without_an_effort(ask, model):
    model.fail(400, TOOLS_WITH_EFFORT)
    model.fail(400, NO_NONE)
    ask(tools=TOOLS, options={"reasoning_effort": "high"})
    assert (model.last["tools"], efforts(model)) == (TOOLS, ["high", "none", None])


def test_tools_go_last_when_a_model_can_neither_stop_thinking_nor_use_them_so(ask, model):
    model.fail(400, TOOLS_WITH_EFFORT)
    model.fail(400, NO_NONE)
    assert ask(tools=TOOLS)[-1].refused == (Feature.TOOLS,)
    assert efforts(model) == [None, "none", None]


@pytest.mark.parametrize(
    ("status", "objection"),
    [
        (400, "gemma3:1b does not support tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice'),
        (404, "No endpoints found that support tool use."),
        (500, "tools param requires --jinja flag"),
        (400, "Function calling is not enabled for models/gemma-3"),
        (400, "Unrecognized request argument supplied: tools"),
        (400, "该模型不支持工具调用"),
    ],
)
def test_a_model_that_has_no_tools_answers_without_them_and_that_is_reported(ask, model, caplog, status, objection):
    model.fail(status, objection)
    assert ask(tools=TOOLS)[-1].refused == (Feature.TOOLS,)
    assert dropped(model) == {"tools"}
    assert "answered without: tools" in caplog.text


@pytest.mark.parametrize(
    "objection",
    [
        "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'.",
        "This picture format is not supported. Other tools can convert it.",
    ],
)
def test_an_error_that_only_mentions_tools_costs_none(ask, model, objection):
    model.fail(400, objection)
    with pytest.raises(ModelError, match="refused"):
        ask(tools=TOOLS)
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "objection",
    [
        "Invalid schema for function 'note': object schema missing properties.",
        "tools[0].function_declarations[1].parameters.properties: should be non-empty for OBJECT type",
        "tools.1.custom.input_schema: this is not supported",
    ],
)
def test_one_faulty_tool_does_not_take_the_others_with_it(ask, model, objection):
    model.fail(400, objection)
    assert ask(tools=TOOLS)[-1].refused == (Feature.SOME_TOOLS,)
    assert model.last["tools"] == TOOLS[:1]


def test_gemini_gets_every_tool_without_the_keyword_that_it_does_not_know(ask, model):
    model.fail(400, "Unknown name \"additionalProperties\" at 'tools[0].function_declarations[0].parameters'")
    assert ask(tools=TOOLS)[-1].refused == ()
    assert [tool["function"]["parameters"] for tool in model.last["tools"]] == [{"type": "object"}] * 2


def test_a_refused_ban_on_tool_calls_withdraws_the_tools(ask, model):
    model.fail(400, "tool_choice is not supported")
    assert ask(tools=TOOLS, options={"tool_choice": "none"})[-1].refused == ()
    assert dropped(model) == {"tools", "tool_choice"}


@pytest.mark.parametrize("field", ["name", "reasoning_details", "reasoning_content"])
def test_a_field_of_a_message_that_the_server_does_not_know_is_left_out(ask, model, field):
    model.fail(400, f"messages[1].{field}: Extra inputs are not permitted")
    reply = {"role": "assistant", "content": "B", "name": "a", "reasoning_details": [], "reasoning_content": ""}
    ask([{"role": "user", "content": "A"}, reply])
    assert set(reply) - set(model.last["messages"][1]) == {field}


def test_a_server_that_has_no_switch_for_thinking_is_asked_without_it(ask, model, target):
    model.fail(400, "Unrecognized request argument supplied: reasoning_effort")
    assert ask(to=replace(target, context_tokens=4096))[-1].refused == ()
    assert efforts(model) == ["none", None]


def test_when_thinking_eats_the_reply_the_model_answers_again_without_it(ask, model):
    model.raw(delta(reasoning="Hmm"), ending("length", 100))
    *events, done = ask()
    assert (events, efforts(model)) == ([Reasoning("Hmm"), Text("Noted.")], [None, "none"])
    assert (done.finish_reason, done.completion_tokens, done.refused) == ("stop", 101, (Feature.REASONING,))


def test_a_model_that_cannot_stop_thinking_keeps_its_first_answer(ask, model):
    model.raw(delta(reasoning="Hmm"), ending("length", 100))
    model.fail(400, NO_NONE)
    done = ask()[-1]
    assert (done.finish_reason, done.refused, len(model.requests)) == ("length", (), 2)


def test_a_callers_own_limit_is_not_spent_twice(ask, model):
    model.raw(delta(reasoning="Hmm"), ending("length", 5))
    assert ask(options={"max_tokens": 5})[-1].finish_reason == "length"


@pytest.mark.parametrize(
    ("status", "complaint", "tokens"),
    [
        pytest.param(
            400,
            "'max_tokens' is too large: 8000. This model's maximum context length is 4096 tokens "
            "and your request has 2096 input tokens (8000 > 4096 - 2096).",
            2000,
            id="vLLM",
        ),
        pytest.param(
            400,
            "This model's maximum context length is 4096 tokens. However, you requested 9096 tokens "
            "(1096 in the messages, 8000 in the completion).",
            3000,
            id="older vLLM",
        ),
        pytest.param(
            400,
            "This model's maximum context length is 9000 tokens. However, you requested 8000 output tokens "
            "and your prompt contains at least 1001 input tokens.",
            4000,
            id="newer vLLM, which stops counting",
        ),
        pytest.param(400, "input length and `max_tokens` exceed context limit: 500 + 8000 > 1000", 500, id="Anthropic"),
        pytest.param(
            429, "Request too large for o3 on tokens per min: Limit 6000, Requested 11000.", 3000, id="OpenAI"
        ),
    ],
)
def test_the_longest_reply_shrinks_when_that_is_what_overflows(ask, model, status, complaint, tokens):
    model.fail(status, complaint)
    ask()
    assert [request["max_tokens"] for request in model.requests] == [8000, tokens]


def test_a_prompt_that_leaves_no_room_for_a_reply_is_the_callers_to_shorten(ask, model):
    model.fail(400, "max_tokens: the maximum context length is 4096 tokens and your request has 4000 input tokens")
    with pytest.raises(ContextOverflow):
        ask()
    assert len(model.requests) == 1


def test_a_provider_that_objects_to_everything_is_not_asked_for_ever(ask, model):
    objection = "unsupported tools temperature max_tokens max_completion_tokens reasoning_content reasoning_effort"
    model.fail(400, objection, times=ALWAYS)
    with pytest.raises(ModelError, match="refused"):
        ask(tools=TOOLS, options={"temperature": 1, "response_format": {"type": "json_schema"}})
    assert len(model.requests) < 10
