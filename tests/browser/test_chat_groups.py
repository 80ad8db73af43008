import threading

from playwright.sync_api import expect

from tests.browser.chatting import last_reply, panel, press, send


def test_two_people_talk_in_a_group(page_as, ann, bo, agent, model, check_accessibility):
    host, guest = page_as(ann), page_as(bo)
    host.goto(f"/chat/new/{agent.pk}/")
    press(host, "Group chat")
    host.get_by_label("Title", exact=True).fill("Trip")
    host.get_by_label("The agent answers").select_option("named")
    press(host, "Create the group")
    press(host, "Invite people")
    guest.goto(host.get_by_label("Invitation link").input_value())
    check_accessibility(host)
    press(host, "Close")
    check_accessibility(guest)
    press(guest, "Join the group")
    expect(panel(guest)).to_contain_text("You have not shared your profile")
    press(guest, "Change sharing")
    guest.get_by_label("Share my profile").check()
    expect(guest.locator("#my-identity")).to_be_attached()
    press(guest, "Close")

    send(guest, "Shall we go north?")
    theirs = host.locator(".message-member")
    expect(theirs).to_contain_text("Shall we go north?")
    expect(theirs.get_by_role("heading")).to_contain_text("bo")
    assert not model.requests

    press(guest.locator(".message-own"), "Edit")
    guest.get_by_label("Edit your message").fill("Shall we go south?")
    guest.keyboard.press("Enter")
    expect(theirs).to_contain_text("Shall we go south?")

    model.reply("South is warm.", hold=(hold := threading.Event()))
    send(host, "Pip, what do you say?")
    expect(last_reply(guest).locator(".prose")).to_have_text("South")
    hold.set()
    expect(last_reply(guest).locator(".prose")).to_have_text("South is warm.")

    press(guest, "Conversation options")
    press(guest, "Delete")
    press(guest.get_by_role("dialog"), "Delete")
    expect(theirs).to_have_count(0)
    expect(last_reply(host)).to_contain_text("South is warm.")
