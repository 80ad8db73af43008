from playwright.sync_api import expect

from tests.chat.imports import samples
from tests.jobs import run_jobs


def test_importing_a_file_and_undoing_it(page_as, ann, check_accessibility):
    page = page_as(ann)
    page.goto("/imports/")
    file = {"name": "moss.zip", "mimeType": "application/zip", "buffer": samples.zipped(samples.WORKSPACE)}
    page.locator(".dropzone input").set_input_files(file)
    expect(page.locator(".dropzone")).to_contain_text("moss.zip")
    page.get_by_role("button", name="Import", exact=True).click()
    report = page.get_by_role("article")
    expect(report).to_contain_text("Checking the file")

    run_jobs()
    report.get_by_text("What was skipped, and why").click()
    expect(report).to_contain_text("Scripts are not imported. claw/skills/tea/scripts/boil.py")
    check_accessibility(page)

    report.get_by_role("link", name="Undo").click()
    expect(page.get_by_role("main")).to_contain_text("The agent “Moss” will be deleted.")
    check_accessibility(page)
    page.get_by_role("button", name="Undo the import").click()
    expect(report).to_contain_text("Erasing")
    run_jobs()
    expect(report).to_contain_text("has been erased", timeout=15_000)
