import pytest
from rest_framework.test import APIClient

from chat.models import Conversation, Message
from identities.agents import agent_create
from multimind.accounts.keys import key_create
from tests.chat.conftest import events_of
from tests.fake_model import ALWAYS
from tests.jobs import run_jobs

WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}


def user(content):
    return {"role": "user", "content": content}


@pytest.fixture
def ask(api, pip, model):
    def ask(*messages, by=api, **body):
        return by.post("/v1/chat/completions", {"model": "Pip", "messages": messages, **body})

    return ask


def test_an_agent_answers_with_its_files_the_profile_and_memory(ask, model, set_profile):
    set_profile({"name": "Annika"})
    answer = ask(user("My dog is called Rex.")).data
    assert answer["choices"][0]["message"] == {"role": "assistant", "content": "Noted."}
    assert answer["usage"] == {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    run_jobs()
    ask({"role": "developer", "content": "Be brief."}, user([{"type": "text", "text": "My dog?"}]), temperature=0.2)
    assert all(text in model.sent for text in ("Annika", "lighthouse", "Be brief.", "Rex", "My dog?"))
    assert model.last["temperature"] == 0.2


def test_only_the_newest_turn_is_stored_and_a_conversation_is_continued(api, ask):
    ask(user("Old news."), {"role": "assistant", "content": "Yes."}, user("One."))
    ask(user("One."), {"role": "assistant", "content": "Noted."}, user("Two."))
    ask(user("Secret."), store=False)
    assert Conversation.objects.count() == 1
    assert [message.content for message in Message.objects.branch()] == ["One.", "Noted.", "Two.", "Noted."]
    assert "lighthouse" in str(api.get(f"/api/v1/messages/{Message.objects.branch().last().pk}/context/").data)


def test_a_stream_ends_with_a_reason_and_usage(ask, model):
    model.reply("one two three", pause=0.01)
    *chunks, usage, end = events_of(ask(user("Count."), stream=True, stream_options={"include_usage": True}))
    assert "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks) == "one two three"
    assert (chunks[-1]["choices"][0]["finish_reason"], usage["usage"]["total_tokens"], end) == ("stop", 13, "[DONE]")


def test_the_callers_tools_pass_through(ask, model):
    model.call("weather", city="Oslo")
    [choice] = ask(user("Rain?"), tools=[WEATHER]).data["choices"]
    [call] = choice["message"]["tool_calls"]
    assert (model.last["tools"], choice["finish_reason"], call["type"]) == ([WEATHER], "tool_calls", "function")
    assert not Message.objects.exists()

    exchange = [user("Rain?"), choice["message"], {"role": "tool", "tool_call_id": call["id"], "content": "Wet."}]
    ask(*exchange, tools=[WEATHER])
    assert model.last["messages"][-1] == exchange[-1] and Message.objects.count() == 2
    ask(*exchange, {"role": "assistant", "content": "Yes."}, user("Thanks."), tools=[WEATHER])
    assert [m["role"] for m in model.last["messages"]] == ["system", "user", "assistant", "tool", "assistant", "user"]


def test_errors_have_openais_shape(ask, api_as, bo, pip, model):
    picture = user([{"type": "image_url", "image_url": {"url": "https://example.org/a.png"}}])
    model.fail(500, when="Break.", times=ALWAYS)
    answers = [
        (APIClient().get("/v1/models"), 401, "invalid_api_key"),
        (ask(user("Hi."), by=api_as(bo), model=str(pip.pk)), 404, "model_not_found"),
        (ask(picture), 400, "invalid"),
        (ask({"role": "system", "content": "Hi."}), 400, "invalid"),
        (ask(user("word " * 50_000)), 400, "context_length_exceeded"),
        (ask(user("Break."), stream=True), 502, None),
    ]
    for response, status, code in answers:
        assert (response.status_code, response.data["error"]["code"]) == (status, code)
        assert response.data["error"]["message"]
    assert not Message.objects.exists()


def test_a_key_can_be_limited_to_one_agent(ann, pip, ask):
    other = agent_create(user=ann, name="Moss", prompt="Be moss.")
    limited = APIClient(headers={"Authorization": f"Bearer {key_create(user=ann, name='phone', agent_id=pip.pk)[1]}"})
    limited.default_format = "json"
    assert [entry["id"] for entry in limited.get("/v1/models").data["data"]] == [str(pip.pk)]
    assert ask(user("Hi."), by=limited).status_code == 200
    assert ask(user("Hi."), by=limited, model=str(other.pk)).status_code == 404
    assert limited.get("/api/v1/conversations/").status_code == 403
