from playwright.sync_api import expect

from tests.browser.chatting import box, press, say
from tests.chat.library.conftest import CODE
from tests.multimind import office_files

QUESTION = "How do I reset the pressure alarm?"


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_keeping_a_document_and_following_its_citation(page_as, ann, agent, model, check_accessibility):
    page = page_as(ann)
    page.goto(f"/agents/{agent.pk}/library/")
    chosen = [file("broken.docx", b"Cut short"), file("manual.pdf", office_files.pdf("Cover.", CODE))]
    page.locator(".dropzone input").set_input_files(chosen)
    expect(page.locator("#uploads")).to_contain_text("damaged")
    expect(page.locator("#documents")).to_contain_text("2 pages")
    check_accessibility(page)

    page.goto(f"/chat/new/{agent.pk}/")
    reply = say(page, QUESTION)
    reply.get_by_text("Given 1 source").click()
    reply.get_by_role("link", name="manual.pdf · page 2").click()
    expect(page.get_by_role("dialog")).to_contain_text(CODE)
    assert page.get_by_role("link", name="Open the original").get_attribute("href").endswith("#page=2")
    check_accessibility(page)


def test_a_refused_attachment_loses_no_words_and_a_good_one_can_be_kept(page_as, ann, agent, model):
    page = page_as(ann, phone=True)
    page.goto(f"/chat/new/{agent.pk}/")
    page.locator("#composer [type=file]").set_input_files(file("broken.docx", b"Cut short"))
    box(page).fill(QUESTION)
    press(page, "Send")
    expect(page.locator(".toast-error")).to_contain_text("broken.docx")
    expect(box(page)).to_have_value(QUESTION)

    press(page, "Remove this attachment")
    page.locator("#composer [type=file]").set_input_files(file("boiler.txt", CODE.encode()))
    say(page, QUESTION)
    press(page, "Keep in the library")
    expect(page.get_by_text("“boiler.txt” is now in your library")).to_be_visible()


def test_writing_a_lore_book(page_as, ann, agent, check_accessibility):
    page = page_as(ann)
    page.goto(f"/agents/{agent.pk}/lore/")
    press(page, "New lore book")
    page.get_by_label("Name").fill("Coast")
    press(page, "Save")
    press(page, "New entry")
    page.get_by_label("Trigger keys").fill("reef，暗礁")
    page.get_by_label("Content").fill("It sank three ships.")
    check_accessibility(page)
    press(page, "Save")
    expect(page.locator(".lore-entries .badge")).to_have_text(["reef", "暗礁"])
