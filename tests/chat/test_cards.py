"""A character card's greetings and last instructions, in a conversation."""

import json

import pytest
from django.core.files.base import ContentFile

from chat.imports.downloads import card_json
from chat.imports.services import import_start
from chat.models import Conversation
from identities.models import Agent
from tests.jobs import run_jobs

CARD = {
    "name": "Ada",
    "description": "A countess.",
    "first_mes": "Good day.",
    "alternate_greetings": ["Back at the mill, {{user}}?", "It is late."],
    "post_history_instructions": "Answer in verse.",
    "character_book": {"entries": [{"keys": ["mill"], "content": "It grinds numbers."}]},
}


@pytest.fixture
def ada(pip, ann):
    import_start(user=ann, file=ContentFile(json.dumps(CARD).encode(), "ada.json"))
    run_jobs()
    return Agent.objects.get(name="Ada")


def test_a_conversation_opens_with_the_greeting_that_was_chosen(ada, start, api, client, ann):
    client.force_login(ann)
    assert "2/3" in (page := client.get(f"/chat/new/{ada.pk}/?greeting=2").text) and "Back at the mill" in page
    chat = start(agent=ada, greeting=2)
    sent = chat.hear("I am.")
    assert "Back at the mill" in sent and "It grinds numbers." in sent
    assert "Good day." not in sent and "It is late." not in sent
    assert "Back at the mill" in client.get(f"/chat/{chat.id}/").text

    api.delete(f"/api/v1/agents/{ada.pk}/files/greetings/2.md")
    assert "Good day." in chat.hear()
    assert api.post("/api/v1/conversations/", {"agent": ada.pk, "greeting": 2}).status_code == 400
    assert Conversation.objects.count() == 1


def test_post_history_instructions_come_last_and_stay_out_of_the_history(ada, start, model):
    chat = start(agent=ada)
    chat.say("One.")
    reply = chat.say("Two.")
    assert model.sent.endswith("Answer in verse.") and model.sent.count("Answer in verse.") == 1
    assert any("Answer in verse." in part["text"] for part in chat.context(reply)["parts"])


def test_a_downloaded_card_has_them_in_their_own_fields(ada, ann):
    data = json.loads(card_json(ann, ada).content)["data"]
    for name in ("description", "alternate_greetings", "post_history_instructions"):
        assert data[name] == CARD[name]
