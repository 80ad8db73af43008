import pytest

from chat.models import Conversation, Message
from memory.models import Event
from tests.jobs import run_jobs


@pytest.fixture
def room(start):
    return start(group=True)


@pytest.fixture
def as_bo(room, api_as, bo):
    return room.joined_by(api_as(bo))


def test_a_profile_enters_only_by_choice_and_only_on_its_owners_turns(room, as_bo, set_profile):
    set_profile({"job": "baker"}, by=as_bo.api)
    as_bo.api.put(f"{room.url}blocks/human/", {"content": "Likes rye."})
    assert "baker" not in as_bo.hear() and "rye" not in room.model.sent
    as_bo.api.patch(room.url, {"share_profile": True})
    assert "baker" in as_bo.hear() and "rye" in room.model.sent
    assert "baker" not in room.hear() and "rye" not in room.model.sent


def test_private_memory_stays_out_and_nothing_is_archived(start, room):
    start().use("memory_write", key="salary", value="9000")
    start().say("My salary is 9000.")
    room.api.patch(room.url, {"share_profile": True})
    assert "9000" not in room.hear("What is my salary?")
    assert {tool["function"]["name"] for tool in room.model.last["tools"]} == {
        "core_memory_append",
        "core_memory_replace",
    }
    assert room.use("core_memory_append", block="human", content="x")["tool_calls"][0]["status"] == "failed"
    run_jobs()
    assert not Event.objects.filter(conversation_id=room.id).exists()


def test_only_a_turns_author_can_change_it_or_see_what_was_sent(room, as_bo):
    reply = as_bo.say("Hello all.")
    assert "bo: Hello all." in room.model.sent
    question = room.messages()[0]
    assert question["author"] == "bo" and "recalled" not in room.messages()[1]
    assert room.act(question, "edit", content="x").status_code == room.act(reply, "regenerate").status_code == 404
    assert room.api.get(f"/api/v1/messages/{reply['id']}/context/").status_code == 404


def test_the_agent_can_answer_only_when_named(room, as_bo):
    assert as_bo.api.patch(room.url, {"answers": "named"}).status_code == 403
    room.api.patch(room.url, {"answers": "named"})
    assert [as_bo.say(text)["role"] for text in ("The pipe leaks.", "请问pip怎么修？")] == ["user", "assistant"]
    assert room.api.get(room.url).data["unread"]


def test_a_removed_member_is_out_and_old_links_stop_working(bo, room, as_bo):
    token = room.api.post(f"{room.url}invitations/").data["token"]
    as_bo.say("Bye.")
    assert as_bo.api.post(f"{room.url}invitations/").status_code == 403
    assert room.api.delete(f"{room.url}members/{bo.pk}/").status_code == 204
    assert as_bo.post("Still here?").status_code == 404
    assert as_bo.api.post(f"/api/v1/invitations/{token}/accept/").status_code == 404
    assert room.texts() == ["Bye.", "Noted."]


def test_a_member_who_deletes_the_group_takes_only_their_own_words(room, as_bo):
    room.say("From Ann.")
    as_bo.say("From Bo.")
    room.say("Ann again.")
    room.api.delete(room.url)
    assert as_bo.texts() == ["From Bo.", "Noted."]
    assert as_bo.api.get(room.url).data["title"] == ""
    assert "no longer available" in as_bo.post("Anyone?").data["detail"]
    as_bo.api.delete(room.url)
    assert not (Conversation.objects.exists() or Message.objects.exists())


def test_one_speakers_local_only_binds_the_group(pip, room, as_bo, monkeypatch):
    monkeypatch.setattr("multimind.llm.targets.starter_target", lambda: None)
    as_bo.say()
    as_bo.api.patch(f"/api/v1/agents/{pip.pk}/choices/", {"local_only": True})
    assert "local models only" in room.post("Hello.").data["detail"]
    assert len(room.model.requests) == 1


def test_only_a_group_takes_invitations(chat):
    assert chat.api.post(f"{chat.url}invitations/").status_code == 400
