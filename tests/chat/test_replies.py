import json
import threading
from datetime import timedelta

import pytest
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from chat.callers import turns
from chat.conversations.context import TurnContext
from chat.models import Caveat, Conversation, Message
from chat.prompt import gather
from chat.turn import live, save
from chat.turn.follow import wait_for as wait_for_reply
from chat.turn.stale import fail_stale_replies
from memory.models import Event
from memory.notes import notes_of
from multimind.errors import Conflict
from multimind.llm.events import Feature
from tests.chat.conftest import events_of
from tests.fake_model import ALWAYS, delta, ending, event
from tests.jobs import run_jobs
from tests.site import wait_for
from tests.usage import calls


@pytest.fixture
def held(ann, chat, model):
    """A reply that has written its first word and waits to be released."""
    release = threading.Event()
    model.reply("one two three", hold=release)
    reply = turns.message_send(context=TurnContext(ann, Conversation.objects.get()), content="Count.")
    wait_for(lambda: live.running[reply.pk].text)
    yield reply, release
    release.set()
    wait_for(lambda: not live.running)


def test_the_deltas_of_a_stream_add_up_to_the_saved_reply(chat, model):
    model.reply("one two 三", pause=0.01)
    *deltas, last = events_of(chat.post("Count.", stream=True))
    assert "".join(event["delta"] for event in deltas) == last["message"]["content"] == "one two 三"
    assert chat.texts() == ["Count.", "one two 三"]


def test_a_running_reply_is_flushed_to_its_row(chat, held):
    wait_for(lambda: chat.texts() == ["Count.", "one"])
    assert chat.messages()[-1]["status"] == "streaming"


def test_stopping_keeps_the_text(chat, held):
    stopped = chat.act({"id": held[0].pk}, "stop").data
    assert (stopped["status"], stopped["content"]) == ("stopped", "one")


def test_a_stop_asked_of_another_process_arrives_through_the_row(chat, held):
    Message.objects.filter(pk=held[0].pk).update(stop_requested=True)
    wait_for(lambda: chat.messages()[-1]["status"] == "stopped")


def test_a_reply_erased_while_it_runs_writes_nothing(api, chat, held):
    reply, release = held
    assert api.delete(chat.url).status_code == 204
    release.set()
    wait_for_reply(reply)
    run_jobs()
    assert not (Message.objects.exists() or Event.objects.exists())


def test_a_second_tab_can_write_while_a_reply_runs(chat, held):
    chat.say("Me too.")
    held[1].set()
    wait_for_reply(held[0])
    assert chat.texts() == ["Count.", "one two three", "Me too.", "Noted."]


def test_a_failed_reply_keeps_its_text_and_can_be_retried(chat, model):
    model.cut("one two")
    response = chat.post("Count.")
    failed = response.data["message"]
    assert (response.status_code, failed["status"], failed["content"]) == (502, "failed", "one two")
    assert response.data["detail"] and "Traceback" not in response.data["detail"]
    assert chat.act(failed, "regenerate").data["status"] == "complete"
    assert chat.texts() == ["Count.", "Noted."]


def test_what_was_said_is_remembered_when_the_reply_fails(chat, model):
    model.fail(500, times=ALWAYS)
    assert chat.post("My dog is Rex.").status_code == 502
    run_jobs()
    assert list(Event.objects.values_list("said", "replied")) == [("My dog is Rex.", "")]
    assert calls().get().requests == 1


def test_an_empty_answer_is_a_failure(chat, model):
    model.raw(ending("stop", 0))
    assert chat.post("Hello?").status_code == 502


def test_a_reply_whose_process_died_fails_with_its_text(api, chat):
    reply = chat.say()
    dead = {"status": "streaming", "heartbeat_at": timezone.now() - timedelta(minutes=1)}
    Message.objects.filter(pk=reply["id"]).update(**dead)
    ended = events_of(api.get(f"/api/v1/messages/{reply['id']}/events/"))[-1]["message"]
    assert (ended["status"], ended["content"]) == ("failed", "Noted.")


def test_a_reply_with_a_fresh_heartbeat_is_left_alone(chat, held):
    fail_stale_replies()
    assert chat.messages()[-1]["status"] == "streaming"


def test_an_overflow_is_tried_again_with_less_history(start, model):
    chat = start(
        messages=[{"role": r, "content": f"{n} " + "word " * 100} for n in range(20) for r in ("user", "assistant")]
    )
    model.fail(400, "This model's maximum context length is 4096 tokens.")
    assert chat.say("And now?")["status"] == "complete"
    first, second = model.requests
    assert 3 < len(second["messages"]) < len(first["messages"])


def test_reasoning_is_kept_apart_and_not_sent_back(chat, model):
    model.raw(delta(content="pondering"), delta(content="</think>"), delta(content="Yes."), ending("stop", 1))
    reply = chat.say()
    assert (reply["content"], reply["reasoning"]) == ("Yes.", "pondering")
    assert "pondering" not in chat.hear()


def test_the_reply_goes_on_and_says_so_when_recall_fails(chat, monkeypatch):
    monkeypatch.setattr(gather, "recall", lambda *arguments, **options: 1 / 0)
    assert chat.say()["caveats"] == ["recall_failed"]


def test_a_spent_quota_refuses_before_anything_is_stored(ann, chat):
    ann.daily_tokens = 5
    ann.save()
    chat.say()
    assert chat.post("More.").status_code == 429
    assert len(chat.messages()) == 2


def test_bad_text_is_refused_by_name(api, chat):
    for content, status in {"": 400, " \n": 400, "a\0b": 400, "\ud83d": 400, "x" * 200_001: 413}.items():
        response = api.post(f"{chat.url}messages/", json.dumps({"content": content}), content_type="application/json")
        assert (response.status_code, "content" in response.data, chat.messages()) == (status, True, [])


def test_what_was_sent_can_be_seen_while_a_long_reply_runs(chat, monkeypatch, request):
    monkeypatch.setattr(save, "A_WHILE_SECONDS", 0.5)
    reply, _release = request.getfixturevalue("held")
    assert "lighthouse" in str(wait_for(lambda: chat.context({"id": reply.pk})["parts"], seconds=20))


def test_a_stopped_reply_counts_towards_the_quota(chat, held):
    chat.act({"id": held[0].pk}, "stop")
    used = calls().get()
    assert used.prompt_tokens > 100 and used.completion_tokens > 0


def test_a_reply_that_fails_counts_only_once_it_has_words(chat, model):
    model.fail(401)
    chat.post("One.")
    assert calls().get().prompt_tokens == 0
    model.cut("one two")
    chat.post("Two.")
    assert calls().last().completion_tokens > 0


@pytest.mark.parametrize(("field", "kept_as"), [("content", "content"), ("reasoning_content", "reasoning")])
def test_an_endless_reply_ends_at_the_size_cap(chat, model, field, kept_as):
    model.raw(*[delta(**{field: "word " * 2000})] * 100)
    reply = chat.say()
    assert (reply["status"], len(reply[kept_as]), reply["caveats"]) == ("complete", live.MAX_CHARACTERS, ["length"])
    assert calls().get().completion_tokens > 10_000


def test_what_a_server_refused_is_a_caveat(chat, model):
    model.fail(400, "This model does not support tools.", when='"tools"', times=ALWAYS)
    assert chat.say()["caveats"] == ["tools"]
    assert set(Feature.values) <= set(Caveat.values)


def test_cached_tokens_are_counted(chat, model):
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 7}}
    model.raw(delta(content="Yes."), delta("stop"), event({"choices": [], "usage": usage}))
    chat.say()
    assert calls().get().cached_tokens == 7


def test_a_think_tag_that_never_closes_is_shown_once(chat, model):
    model.reply("<think>Good morning.")
    reply = chat.say()
    assert (reply["content"], reply["reasoning"]) == ("Good morning.", "")


def test_a_repeated_key_adds_nothing(ann, pip, model):
    def twice(service, **arguments):
        first = service(key=service.__name__, **arguments)
        wait_for(lambda: not live.running)
        assert service(key=service.__name__, **arguments) == first
        return first

    conversation = twice(turns.conversation_begin, user=ann, agent=pip, content="One.")
    reply = twice(turns.message_send, context=TurnContext(ann, conversation), content="Two.")
    reply = twice(turns.message_edit, user=ann, message=reply.parent, content="Too.")
    twice(turns.reply_regenerate, user=ann, message=reply)
    assert (Message.objects.count(), len(model.requests)) == (7, 4)
    with pytest.raises(Conflict):
        turns.message_send(context=TurnContext(ann, conversation), content="Other.", key="message_send")


def test_what_the_agent_noted_follows_the_branch(ann, pip, chat):
    first = chat.use("memory_write", key="pet", value="Rex")
    chat.act(chat.messages()[0], "edit", content="Never mind.")
    assert not notes_of(ann, pip).entries
    chat.act(first, "switch")
    assert notes_of(ann, pip).fields == {"pet": "Rex"}


def test_a_turn_takes_as_many_queries_after_30_messages_as_after_4(start, monkeypatch):
    queries, execute, counts = [], CursorWrapper._execute, []
    monkeypatch.setattr(CursorWrapper, "_execute", lambda *given: queries.append(given[1]) or execute(*given))
    for size in (2, 15):
        chat = start(messages=[{"role": role, "content": "Hi."} for _ in range(size) for role in ("user", "assistant")])
        queries.clear()
        chat.say()
        counts.append(sum("SKIP LOCKED" not in sql for sql in queries))
    assert counts[0] == counts[1]
