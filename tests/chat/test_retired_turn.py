from chat.completions.request import CompletionRequest, CompletionSerializer
from chat.conversations.context import TurnContext
from chat.models import Message
from chat.prompt.history import Line
from chat.prompt.parts import Part
from chat.turn.follow import wait_for
from chat.turn.live import Live
from multimind.compat.retired import turn as old
from multimind.database.loop import wait
from multimind.web.api import validated
from tests.jobs import run_jobs


def test_a_draft_can_be_prepared_saved_and_started(chat, model):
    reply = Message.objects.get(pk=chat.say("Hello.")["id"])
    draft = old.Draft(TurnContext.of(reply), reply)
    draft.prepare("")
    assert "Hello." in draft.messages()[-1]["content"]
    old.record_save(draft)
    old.reply_save(draft, Live(reply.pk, "Saved."), "streaming", "")
    reply.refresh_from_db()
    old.start_reply(draft)
    wait_for(reply)
    assert chat.texts() == ["Hello.", "Saved.\n\nNoted."]


def test_a_relay_answers(ann, pip, model):
    given = validated(CompletionSerializer, {"model": "Pip", "messages": [{"role": "user", "content": "Hi."}]})
    relay = old.Relay(ann, pip, CompletionRequest.read(given))
    wait(relay.run())
    assert old.completion(relay, relay.done)["choices"][0]["message"]["content"] == "Noted."


def test_materials_are_gathered_and_calls_made(chat):
    reply = Message.objects.get(pk=chat.say("My dog is Rex.")["id"])
    run_jobs()
    situation = TurnContext.of(reply)
    call, _result = old.call_make(reply, "memory_write", '{"key": "dog", "value": "Rex"}')
    materials = old.gather(situation, with_tools=True, newest=Line("user", Part("message", "Hi.")))
    assert (call.status, materials.notes.fields) == ("done", {"dog": "Rex"})
    assert old.with_recall(materials, situation, "my dog").recalled
