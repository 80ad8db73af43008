"""Forgetting a whole subject: ticks by conversation, the model's proposals, the check afterwards, and drafts."""

import pytest
from playwright.sync_api import expect

from chat.conversations.services import PastMessage, conversation_create, conversation_load
from chat.models import Conversation, Message
from tests.jobs import run_jobs


@pytest.fixture
def talk(site_url, ann, agent, model, settings):
    settings.EMBEDDING_MODEL = "provider:fake"

    def talk(title, *texts):
        conversation = conversation_create(user=ann, agent=agent, title=title)
        past = [PastMessage(*message) for text in texts for message in (("user", text), ("assistant", "I see."))]
        conversation_load(user=ann, conversation=conversation, messages=past)
        run_jobs()
        return conversation

    return talk


def drafts(page):
    return page.evaluate("Object.values(sessionStorage).filter((text) => text.startsWith('Unsent'))")


def test_forgetting_a_subject_on_a_phone(page_as, ann, talk, model, check_accessibility):
    clinic = talk("Clinic", "I have gout.", "Is 540 bad?")
    pub = talk("Pub", "No beer, because of the gout.", "Cider then?")
    page = page_as(ann, phone=True)
    for conversation in (clinic, pub):
        page.goto(f"/chat/{conversation.pk}/")
        page.locator("#composer textarea").fill(f"Unsent in {conversation.title}")
    page.goto("/privacy/forget/")
    page.get_by_label("What should be forgotten?").fill("my gout")
    page.get_by_role("button", name="Search", exact=True).click()

    page.get_by_role("group", name="Clinic").get_by_label("Every match here").check()
    expect(page.get_by_label("Is 540 bad?")).to_be_checked()
    model.reply('{"about": [{"number": 1}]}')
    page.get_by_role("button", name="Ask the model").click()
    page.get_by_role("button", name="Send them").click()
    expect(page.get_by_label("Cider then?")).to_be_checked()
    check_accessibility(page)
    page.get_by_role("group", name="Pub").get_by_label("Every match here").uncheck()
    page.get_by_role("button", name="Find more like these").click()
    expect(page.get_by_text("You ticked it")).to_be_visible()
    expect(page.get_by_role("button", name="Review and forget")).to_contain_text("2")
    page.get_by_role("button", name="Review and forget").click()
    with page.expect_response("**/chat/gone/*"):
        page.get_by_role("button", name="Forget for good").click()

    page.get_by_label("No beer").check()
    assert (list(Conversation.objects.all()), drafts(page)) == ([pub], ["Unsent in Pub"])
    check_accessibility(page)
    page.get_by_role("button", name="Forget these too").click()
    page.get_by_role("button", name="Forget for good").click()
    expect(page.get_by_text("and brought up nothing")).to_be_visible()
    assert not Message.objects.filter(content__contains="gout").exists()
