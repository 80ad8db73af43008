import threading

import pytest
from playwright.sync_api import expect

from chat.conversations.services import PastMessage, conversation_create, conversation_load
from chat.models import Message
from tests.browser.chatting import box, last_reply, panel, press, say, send
from tests.fake_model import delta

STORED = "JSON.stringify([sessionStorage, localStorage])"
DROP_A_FILE = """(target, type) => {
    const carrier = new DataTransfer();
    carrier.items.add(new File([`${type} words`], `${type}.txt`));
    const init = { bubbles: true, cancelable: true, dataTransfer: carrier, clipboardData: carrier };
    target.dispatchEvent(type === "drop" ? new DragEvent(type, init) : new ClipboardEvent(type, init));
}"""


@pytest.fixture
def page(page_as, ann, agent, model):
    page = page_as(ann)
    page.goto(f"/chat/new/{agent.pk}/")
    return page


@pytest.fixture
def long_conversation(site_url, ann, agent):
    conversation = conversation_create(user=ann, agent=agent)
    past = [PastMessage(("user", "assistant")[n % 2], f"Line {n} of **many**.") for n in range(200)]
    conversation_load(user=ann, conversation=conversation, messages=past)
    return conversation


def test_a_reply_survives_a_reload_and_a_dropped_stream(page, model):
    model.reply("First **and** last.", hold=(hold := threading.Event()))
    send(page, "Hello")
    expect(last_reply(page).locator(".prose")).to_have_text("First")

    page.route("**/stream/", lambda route: route.fulfill(status=502), times=1)
    page.reload()
    expect(last_reply(page).locator(".prose")).to_have_text("First")
    hold.set()
    expect(last_reply(page).locator("strong")).to_have_text("and")
    expect(page.locator("#announcer")).to_contain_text("First and last.")


def test_a_stopped_or_failed_reply_keeps_its_text(page, model):
    model.reply("Once upon a time", hold=threading.Event())
    send(page, "A story")
    expect(last_reply(page)).to_contain_text("Once")
    press(page, "Stop the reply")
    expect(last_reply(page)).to_contain_text("Stopped.")
    expect(last_reply(page).locator(".prose")).to_have_text("Once")

    model.cut("Half of it")
    expect(say(page, "Another")).to_contain_text("Half of it")
    press(page, "Try again")
    expect(last_reply(page)).to_contain_text("Noted.")


def test_editing_and_regenerating_make_branches_to_step_between(page, model):
    for text in ("Tea.", "Coffee.", "Soup."):
        model.reply(text)
    press(say(page, "A drink?"), "Regenerate")
    expect(last_reply(page)).to_contain_text("2/2")
    press(last_reply(page), "Previous version")
    expect(last_reply(page)).to_contain_text("Tea.")
    expect(last_reply(page).get_by_role("button", name="Previous version")).to_be_focused()

    question = page.locator(".message-own")
    press(question, "Edit")
    page.get_by_label("Edit your message").fill("A meal?")
    page.keyboard.press("Enter")
    expect(last_reply(page)).to_contain_text("Soup.")
    press(last_reply(page), "Copy")
    assert page.evaluate("navigator.clipboard.readText()") == "Soup."
    press(question, "Previous version")
    expect(question).to_contain_text("A drink?")
    expect(last_reply(page).locator(".prose")).not_to_have_text("Soup.")


def test_enter_sends_except_during_composition(page, model):
    keyboard = page.context.new_cdp_session(page)
    box(page).focus()
    keyboard.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "你好"})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    page.keyboard.press("Shift+Enter")
    page.keyboard.insert_text("世界")
    page.keyboard.press("Enter")
    expect(last_reply(page)).to_contain_text("Noted.")
    assert [message.content for message in Message.objects.filter(role="user")] == ["你好\n世界"]


def test_on_a_phone_enter_makes_a_line_and_the_panel_is_a_sheet(page_as, ann, agent, model, check_accessibility):
    page = page_as(ann, phone=True, dark=True)
    page.goto(f"/chat/new/{agent.pk}/")
    model.reply("```python\n" + "word = 1; " * 30 + "# done\n```\n\n$$" + "x + " * 40 + "1$$")
    say(page, "Hello")
    box(page).fill("One")
    page.keyboard.press("Enter")
    expect(box(page)).to_have_value("One\n")
    assert page.locator("#scroller").evaluate("thread => thread.scrollWidth <= thread.clientWidth")
    check_accessibility(page)
    expect(panel(page)).to_be_hidden()
    press(page, "What this agent knows about you")
    expect(panel(page)).to_be_visible()


def test_a_draft_survives_a_reload_and_a_failed_send_but_not_signing_out(page):
    box(page).fill("Half a thought")
    page.reload()
    page.route("**/send/", lambda route: route.abort(), times=1)
    press(page, "Send")
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    expect(box(page)).to_have_value("Half a thought")
    press(page, "Send")
    expect(last_reply(page)).to_contain_text("Noted.")
    assert "Half a thought" not in page.evaluate(STORED)

    box(page).fill("A secret")
    press(page, "ann")
    press(page, "Sign out")
    page.wait_for_url("**/login/")
    assert "A secret" not in page.evaluate(STORED)


def test_a_temporary_chat_is_marked_and_keeps_no_draft(page):
    page.get_by_role("link", name="Temporary chat").click()
    say(page, "Hello")
    expect(page.locator("#chat-heading")).to_contain_text("Temporary")
    box(page).fill("A secret")
    page.reload()
    expect(box(page)).to_be_empty()


def test_files_can_be_picked_pasted_and_dropped(page, model):
    picked = [{"name": f"{name}.txt", "mimeType": "text/plain", "buffer": name.encode()} for name in ("wrong", "right")]
    page.locator("[type=file]").set_input_files(picked)
    for way in ("paste", "drop"):
        box(page).evaluate(DROP_A_FILE, way)
    page.get_by_label("Remove this attachment").first.click()
    say(page, "Read these")
    expect(page.locator(".message-own .file")).to_have_count(3)
    assert all(words in model.sent for words in ("right.txt", "paste words", "drop words"))
    assert "wrong.txt" not in model.sent


def test_scrolling_follows_a_reply_until_the_person_scrolls_up(page, model):
    paragraphs = "".join(f"Paragraph {n}.\n\n" for n in range(60))
    model.raw(delta(content=paragraphs), delta("stop", content="The end."), hold=(hold := threading.Event()))
    send(page, "Go on")
    expect(page.get_by_text("Paragraph 59.")).to_be_in_viewport()
    page.mouse.move(600, 300)
    page.mouse.wheel(0, -5000)
    expect(page.get_by_text("Paragraph 0.")).to_be_in_viewport()
    hold.set()
    expect(last_reply(page).get_by_role("button", name="Regenerate")).to_be_attached()
    expect(last_reply(page).get_by_text("Paragraph 0.")).to_be_in_viewport()
    press(page, "Go to the latest message")
    expect(last_reply(page).get_by_text("The end.")).to_be_in_viewport()


def test_a_link_opens_far_back_and_more_loads_on_demand(page, long_conversation):
    page.goto(f"/chat/messages/{long_conversation.messages.get(position=60).pk}/")
    expect(page.get_by_text("Line 60 of")).to_be_in_viewport()
    page.locator("#scroller").evaluate("thread => thread.scrollTop = 0")
    expect(page.get_by_text("Line 20 of")).to_be_attached()
    expect(page.get_by_text("Line 50 of")).to_be_in_viewport()
    press(page, "Go to the latest message")
    expect(last_reply(page).get_by_text("Line 199 of")).to_be_in_viewport()


def test_a_conversation_is_renamed_pinned_and_deleted_from_its_menu(page, check_accessibility):
    say(page, "Hello")
    sidebar = page.get_by_role("navigation", name="Sidebar")
    press(sidebar, "Options for Hello")
    press(sidebar, "Rename")
    page.get_by_label("Title", exact=True).fill("问候")
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text("问候")
    press(sidebar, "Options for 问候")
    press(sidebar, "Pin")
    expect(sidebar.get_by_role("heading", name="Pinned")).to_be_visible()
    page.get_by_label("Search chats").fill("nowhere")
    expect(sidebar).to_contain_text("No chat mentions that.")

    press(page, "Conversation options")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("Noted.")
    check_accessibility(page)
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_role("heading", name="Erased", exact=True)).to_be_visible()


def test_a_cold_chat_page_is_light(page_as, ann, long_conversation, check_accessibility):
    page = page_as(ann)
    page.goto(f"/chat/{long_conversation.pk}/", wait_until="networkidle")
    sizes = page.evaluate(
        "['navigation', 'resource'].flatMap(type => performance.getEntriesByType(type)).map(each => each.transferSize)"
    )
    assert len(sizes) <= 15
    assert 0 < sum(sizes) <= 100_000
    check_accessibility(page)
