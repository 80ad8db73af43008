import threading

from playwright.sync_api import expect

from tests.browser.chatting import box, last_reply, say, send


def test_a_reply_survives_a_reload(page_as, ann, agent, model):
    model.reply("First **and** last.", hold=(hold := threading.Event()))
    page = page_as(ann)
    page.goto(f"/chat/new/{agent.pk}/")
    send(page, "Hello")
    expect(last_reply(page).locator(".prose")).to_have_text("First")

    page.reload()
    expect(last_reply(page).locator(".prose")).to_have_text("First")
    hold.set()
    expect(last_reply(page).locator("strong")).to_have_text("and")
    expect(page.locator("#announcer")).to_contain_text("First and last.")
    expect(box(page)).to_be_empty()
    expect(say(page, "More")).to_contain_text("Noted.")
