import threading
from contextlib import aclosing
from datetime import timedelta

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from chat.completions import views
from chat.completions.starting import CompletionSerializer, completion_start
from chat.models import Conversation, Message, ToolCall
from identities.agents.services import agent_create
from memory.models import Event
from memory.notes import notes_of
from multimind.accounts.keys import key_create
from multimind.database.loop import wait
from multimind.privacy.erasure import erase
from multimind.privacy.models import Level, Source
from multimind.privacy.scopes import TURN, Scope
from multimind.web.api import validated
from tests.chat.conftest import events_of
from tests.fake_model import ALWAYS, delta, ending
from tests.jobs import run_jobs
from tests.site import wait_for
from tests.usage import calls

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


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def stored():
    return [message.content for message in Message.objects.branch()]


def content_of(response):
    return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in events_of(response)[:-1])


@pytest.fixture
def during(ask, model):
    """Does something while a streamed call waits after its first word."""

    def during(act, *messages):
        release = threading.Event()
        model.reply("one two", hold=release)
        response = ask(*messages, stream=True)
        act()
        release.set()
        assert content_of(response) == "one two"
        run_jobs()

    return during


@pytest.mark.parametrize("level", [Level.MEMORY, Level.AGENT, Level.ITEMS])
def test_a_call_that_is_running_during_an_erasure_is_not_stored(ann, pip, during, level):
    during(lambda: erase(Scope(ann, level, pip.pk if level == Level.AGENT else None)), user("My dog is Rex."))
    assert not (Conversation.objects.exists() or Source.objects.exists() or Event.objects.exists())


def test_erasing_another_agent_does_not_lose_a_running_call(ann, during):
    other = agent_create(user=ann, name="Moss", prompt="Be moss.")
    during(lambda: erase(Scope(ann, Level.AGENT, other.pk)), user("My dog is Rex."))
    assert stored() == ["My dog is Rex.", "one two"]


def test_a_conversation_whose_only_turn_was_forgotten_breaks_nothing(ann, ask):
    ask(user("One."))
    erase(Scope(ann, items={TURN: [Source.objects.get().pk]}))
    assert ask(user("One."), assistant("Noted."), user("Two.")).status_code == 200


def test_a_call_that_the_client_hangs_up_on_is_counted_and_not_stored(ann, pip, model):
    model.reply("word " * 50, hold=threading.Event())
    given = validated(CompletionSerializer, {"model": "Pip", "messages": [user("Count.")]})
    turn = completion_start(ann, pip, given)

    async def read_a_word():
        async with aclosing(views.streamed(turn, with_usage=False)) as chunks:
            while b"word" not in await anext(chunks):
                pass

    wait(read_a_word())
    used = wait_for(calls().exclude(prompt_tokens=0).first)
    assert used.prompt_tokens > 100 and used.completion_tokens > 0 and not stored()


def test_the_agent_uses_its_tools_that_need_no_approval(ann, api, pip, ask, model, write_file):
    write_file("prompts/knots.md", "Tie knots.")
    api.patch(f"/api/v1/agents/{pip.pk}/", {"published": True})
    model.call("memory_write", key="dog", value="Rex")
    model.call("core_memory_append", block="persona", content="Grumpy.")
    [choice] = ask(user("My dog is Rex.")).data["choices"]
    assert (choice["message"], choice["finish_reason"]) == (assistant("Noted."), "stop")
    assert notes_of(ann, pip).fields == {"dog": "Rex"} and stored() == ["My dog is Rex.", "Noted."]
    assert list(ToolCall.objects.values_list("status", flat=True)) == ["done", "failed"]
    names = {tool["function"]["name"] for tool in model.last["tools"]}
    assert "use_skill" in names and not names & {"write_file", "promote_prompt"}

    api.delete(f"/api/v1/conversations/{Conversation.objects.get().pk}/")
    assert not notes_of(ann, pip).entries


@pytest.mark.parametrize("body", [{"store": False}, {"response_format": {"type": "json_object"}}])
def test_the_agents_tools_are_not_offered_to_every_call(ask, model, body):
    ask(user("Hi."), **body)
    assert "tools" not in model.last


def test_names_penalties_and_reasoning_are_passed_on(ask, model):
    details = [{"type": "reasoning.encrypted", "data": "abc"}]
    options = {"frequency_penalty": 0.5, "presence_penalty": -1, "reasoning_effort": "high"}
    model.raw(delta(reasoning_details=details), delta(content="Yes."), ending("stop", 1))
    history = [user("One.") | {"name": "ann"}, assistant("Two.", reasoning_details=details)]
    [choice] = ask(*history, user("Three.") | {"name": "bo"}, **options).data["choices"]
    assert model.last["messages"][1:3] == history and model.last["messages"][3]["name"] == "bo"
    assert options.items() <= model.last.items() and choice["message"]["reasoning_details"] == details


def test_a_trailing_system_message_stays_last_and_is_not_stored(ask, model):
    ask({"role": "system", "content": "Be brief."}, user("Hi."), {"role": "system", "content": "Answer in French."})
    assert model.sent.endswith("Answer in French.") and model.sent.count("French") == 1
    assert stored() == ["Hi.", "Noted."]


def test_streamed_reasoning_that_had_no_opening_tag_is_closed(ask, model):
    model.reply("Seven is odd. </think> Seven is my pick.", pause=0.05)
    assert content_of(ask(user("Pick."), stream=True)) == "Seven is odd. </think>\n\nSeven is my pick."
    ask(user("Pick."), assistant("Seven is odd. </think>\n\nSeven is my pick."), user("Why?"))
    assert stored() == ["Pick.", "Seven is my pick.", "Why?", "Noted."]


@pytest.mark.parametrize(
    ("text", "is_stored"),
    [
        ("### Task:\nGenerate a title.\n### Chat History:\n<chat_history>\nUSER: Hi.\n</chat_history>", False),
        ("### Task:\nComplete it.\n<chat_history>\nUSER: Hi.\n</chat_history>\n<text>So</text>\n#### Output:", False),
        ("Give three tags.\n<chat_history>\nUSER: Hi.\n</chat_history>\n", False),
        ("### Task:\nWrite me a poem.", True),
        ("What does <chat_history> mean in a template?", True),
    ],
)
def test_a_clients_own_chores_are_answered_and_not_stored(ask, text, is_stored):
    assert ask(user(text)).status_code == 200
    assert Message.objects.exists() == is_stored


def test_a_clients_regenerate_or_edit_is_a_branch_and_memory_follows(ask, model):
    for text in ("A.", "B.", "C.", "D.", "E."):
        model.reply(text)
    ask(user("My dog is Rex."))
    run_jobs()
    ask(user("My dog is Rex."))
    assert stored() == ["My dog is Rex.", "B."] and model.sent.count("Rex") == 1
    first = [user("My dog is Rex."), assistant("A.")]
    ask(*first, user("Two."))
    ask(*first, user("Two."))
    assert stored() == ["My dog is Rex.", "A.", "Two.", "D."]
    ask(*first, user("Too."))
    run_jobs()
    assert Conversation.objects.count() == 1
    assert set(Event.objects.filter(hidden=False).values_list("said", "replied")) == {
        ("My dog is Rex.", "A."),
        ("Too.", "E."),
    }


@pytest.mark.parametrize("greetings", [("Noted.", "Noted."), ("Hello.", "Good day.")])
def test_two_chats_that_open_alike_are_both_remembered(ask, model, greetings):
    chats = [[user("Hi"), assistant(greeting)] for greeting in greetings]
    for greeting in greetings:
        model.reply(greeting)
    for _chat in chats:
        ask(user("Hi"))
    for said in (["Dog 1", "Van 1"], ["Dog 2", "Van 2"]):
        for history, words in zip(chats, said, strict=True):
            ask(*history, user(words))
            history += [user(words), assistant("Noted.")]
    run_jobs()
    assert {"Dog 1", "Dog 2", "Van 1", "Van 2"} <= {event.said for event in Event.objects.filter(hidden=False)}
    assert Conversation.objects.count() == 2


def test_a_chat_that_began_with_another_model_can_be_regenerated(ask):
    for _ in range(2):
        ask(user("Old news."), assistant("Yes."), user("One."))
    assert (Conversation.objects.count(), stored()) == (1, ["One.", "Noted."])


def test_a_new_chat_that_opens_like_an_old_one_leaves_it_alone(ask):
    ask(user("Hi."))
    ask(user("Hi."), assistant("Noted."), user("Two."))
    ask(user("Hi."))
    Message.objects.update(created_at=timezone.now() - timedelta(hours=1))
    ask(user("Hi."))
    assert Conversation.objects.count() == 3 and not Message.objects.filter(current=False).exists()


def test_an_overflow_is_tried_again_with_less_history(ask, model):
    history = [say(f"{n} " + "word " * 100) for n in range(20) for say in (user, assistant)]
    model.fail(400, "This model's maximum context length is 4096 tokens.")
    assert ask(*history, user("And now?")).status_code == 200
    assert 3 < len(model.last["messages"]) < len(model.requests[0]["messages"])


def test_a_model_is_listed_with_its_name(api, pip):
    assert [entry["name"] for entry in api.get("/v1/models").data["data"]] == ["Pip"]
