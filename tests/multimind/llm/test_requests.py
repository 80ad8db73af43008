"""What is sent."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multimind.llm import wire
from multimind.llm.errors import ModelError

TOOLS = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}


def said(*turns):
    return [{"role": role, "content": content} for role, content in turns]


def test_there_is_one_system_message_and_it_is_first(ask, model):
    ask(said(("system", "A"), ("developer", "B"), ("user", "C"), ("assistant", "D"), ("system", "E"), ("user", "F")))
    assert model.last["messages"] == said(("system", "A\n\nB"), ("user", "C"), ("assistant", "D"), ("user", "E\n\nF"))


def test_a_failed_turn_does_not_leave_two_user_messages_in_a_row(ask, model):
    ask(said(("user", "One"), ("assistant", ""), ("user", "Two")))
    assert model.last["messages"] == said(("user", "One\n\nTwo"))


def test_a_greeting_is_kept_though_the_user_must_speak_first(ask, model):
    ask(said(("system", "S"), ("assistant", "Welcome!"), ("user", "Hi")))
    assert [message["role"] for message in model.last["messages"]] == ["system", "user", "assistant", "user"]
    assert "Welcome!" in model.sent


def test_neighbours_with_pictures_are_merged_as_parts(ask, model):
    ask(said(("user", "Look"), ("user", [PICTURE])))
    assert model.last["messages"] == said(("user", [{"type": "text", "text": "Look"}, PICTURE]))


def test_tool_results_stay_apart_and_follow_their_calls():
    call = {"role": "assistant", "content": None, "tool_calls": [{"id": "a"}, {"id": "b"}]}
    results = [{"role": "tool", "tool_call_id": id, "content": ""} for id in "ab"]
    messages = [*said(("user", "Go")), call, *results]
    assert wire.normalise(messages) == messages


@settings(derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["system", "user", "assistant"]), st.sampled_from(["", "a", "b"]))))
def test_any_history_alternates_and_loses_nothing(turns):
    messages = said(*turns)
    result = wire.normalise(messages)
    roles = [message["role"] for message in result]
    spoken = roles[1:] if roles[:1] == ["system"] else roles
    assert spoken == (["user", "assistant"] * len(roles))[: len(spoken)]
    kept = "".join(message["content"] for message in result).replace(wire.OPENING, "").replace("\n", "")
    assert kept == "".join(content for _, content in turns)
    assert messages == said(*turns)


def test_the_length_parameter_is_the_providers_own(ask, model, target):
    ask(to=replace(target, length_parameter="max_completion_tokens", reply_tokens=99))
    assert model.last["max_completion_tokens"] == 99
    assert "max_tokens" not in model.last


def test_a_refused_max_tokens_is_renamed(ask, model):
    model.raw(
        b'{"error":{"message":"Use \'max_completion_tokens\' with this model.","param":"max_tokens"}}', status=400
    )
    ask(options={"max_tokens": 50})
    assert model.last["max_completion_tokens"] == 50
    assert "max_tokens" not in model.last


def test_a_caller_cannot_ask_for_a_longer_reply_than_there_is_room_for(ask, model, target):
    ask(options={"max_tokens": 10**6})
    assert model.last["max_tokens"] == target.reply_tokens


def test_temperature_is_sent_only_when_someone_chose_one(ask, model, target):
    ask(options={"temperature": None})
    ask(to=replace(target, temperature=0.2))
    ask(to=replace(target, temperature=0.2), options={"temperature": 0})
    assert [request.get("temperature") for request in model.requests] == [None, 0.2, 0]


def test_a_model_marked_as_without_tools_is_never_sent_them(ask, model, target):
    ask(to=replace(target, supports_tools=False), tools=TOOLS)
    assert "tools" not in model.last


def test_a_callers_names_penalties_and_reasoning_are_passed_on(ask, model):
    details = [{"type": "reasoning.encrypted", "data": "x"}]
    messages = [
        {"role": "user", "content": "A", "name": "ann"},
        {"role": "assistant", "content": "B", "reasoning_details": details},
        {"role": "user", "content": "C", "name": "bo"},
    ]
    options = {"frequency_penalty": 0.5, "presence_penalty": 0, "reasoning_effort": "low"}
    ask(messages, options=options)
    assert model.last.items() >= (options | {"messages": messages}).items()


def test_merged_neighbours_keep_who_said_what():
    ann, bo = ({"role": "user", "content": "Me.", "name": name} for name in ("ann", "bo"))
    assert wire.normalise([ann, ann]) == [ann | {"content": "Me.\n\nMe."}]
    assert wire.normalise([ann, bo, ann]) == said(("user", "ann: Me.\n\nbo: Me.\n\nann: Me."))


def test_thinking_is_off_in_ollamas_small_window_unless_someone_chose(ask, model, target):
    small = replace(target, context_tokens=4096)
    ask()
    ask(to=small, options={"reasoning_effort": None})
    ask(to=replace(small, reasoning_effort="low"))
    ask(to=replace(small, reasoning_effort="low"), options={"reasoning_effort": "high"})
    assert [request.get("reasoning_effort") for request in model.requests] == [None, "none", "low", "high"]


def test_deepseek_gets_reasoning_back_on_later_turns_even_when_empty(ask, model, target):
    ask(said(("user", "A"), ("assistant", "B"), ("user", "C")), to=replace(target, needs_reasoning_back=True))
    assert [message.get("reasoning_content") for message in model.last["messages"]] == [None, "", None]


def test_a_provider_that_demands_reasoning_back_gets_it_without_the_setting(ask, model):
    model.fail(400, "Missing `reasoning_content` in an assistant message.")
    ask(said(("user", "A"), ("assistant", "B"), ("user", "C")))
    assert model.last["messages"][1]["reasoning_content"] == ""


def test_the_hosts_own_credentials_never_go_to_another_server(ask, model, target, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "the-hosts-own")
    ask(to=replace(target, api_key=""))
    assert "the-hosts-own" not in str(model.headers)


def test_the_key_goes_in_its_header_and_not_into_a_repr(ask, model, target):
    ask()
    assert model.headers["Authorization"] == "Bearer fake-key"
    assert "fake-key" not in repr(target)


def test_without_a_name_the_servers_only_model_answers(ask, model, target):
    model.listed = [{"id": "only"}]
    ask(to=replace(target, model=""))
    assert model.last["model"] == "only"


def test_without_a_name_one_of_several_models_is_not_guessed(ask, model, target):
    model.listed = [{"id": "one"}, {"id": "two"}]
    with pytest.raises(ModelError, match="MULTIMIND_MODEL"):
        ask(to=replace(target, model=""))
