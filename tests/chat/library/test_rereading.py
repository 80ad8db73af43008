"""Documents and attachments whose text was read by release 2.0, which took in hidden sheets."""

import io
from importlib import import_module

import pytest
import xlsxwriter
from django.db import connection

from chat.conversations import attachments
from chat.library import services
from chat.library.models import Document
from chat.library.tasks import resume_rereading
from chat.models import Attachment
from identities.agents.services import agent_update
from multimind.parsing import pool
from multimind.parsing.contents import Contents
from multimind.parsing.formats import Format
from multimind.parsing.layout import paged
from tests.chat.library.conftest import attach
from tests.jobs import run_jobs
from tests.multimind import office_files
from tests.multimind.privacy.traces import tables_with

SALARIES = "# Salaries\n\n| Who | Salary |\n|---|---|\n| Quillon | 91234 |"
ROTA = "# Rota\n\n| Day | Chore |\n|---|---|\n| Monday | Sweep the boathouse |"
LONG_AGO = "2020-01-01T00:00Z"


def workbook():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        salaries, rota = book.add_worksheet("Salaries"), book.add_worksheet("Rota")
        salaries.write_row(0, 0, ["Quillon", 91234])
        rota.write_row(0, 0, ["Day", "Chore"])
        rota.write_row(1, 0, ["Monday", "Sweep the boathouse"])
        rota.activate()
        salaries.hide()
    return buffer.getvalue()


@pytest.fixture
def add_old(ann, pip, add, monkeypatch):
    """Shares a file with this text, whatever it holds."""

    def add_old(name, data, format, text):
        agent_update(user=ann, agent=pip, published=True)
        with monkeypatch.context() as old:
            old.setattr(services, "parse", lambda *_: Contents(format, text))
            add(name, data, shared=True)
        run_jobs()

    return add_old


def upgrade():
    with connection.cursor() as cursor:
        cursor.execute(import_module("chat.library.migrations.0006_read_again").MARK)


def upgrade_attachments():
    with connection.cursor() as cursor:
        cursor.execute(import_module("chat.migrations.0014_attachments_read_again").MARK)


@pytest.fixture
def attach_old(chat, monkeypatch):
    def attach_old(name, data, text):
        with monkeypatch.context() as old:
            old.setattr(attachments, "parse", lambda *_: Contents(Format.XLSX, text))
            attach(chat, name, data, "When is the boathouse swept?")
        Attachment.objects.update(created_at=LONG_AGO)
        run_jobs()

    return attach_old


def catch_up():
    resume_rereading(0)
    run_jobs()


def cited(chat, reply):
    [message] = [each for each in chat.messages() if each["id"] == reply["id"]]
    return " ".join(each["excerpt"] for each in message["citations"])


def test_a_hidden_sheet_goes_and_citations_of_the_rest_still_lead_to_their_words(api, url, api_as, bo, start, add_old):
    add_old("staff.xlsx", workbook(), Format.XLSX, paged([SALARIES, ROTA]))
    guest, own = start(by=api_as(bo)), start()
    pay, chore = guest.say("What is Quillon's salary?"), guest.say("When is the boathouse swept?")
    assert "91234" in cited(guest, pay) and "boathouse" in cited(guest, chore)

    upgrade()
    assert "91234" not in guest.hear("Quillon's salary?") and not cited(guest, pay)
    assert guest.api.get(url).data["results"] == []
    assert "boathouse" in own.hear("Which chore is on Monday?")

    catch_up()
    assert not tables_with("91234") and "boathouse" in cited(guest, chore)
    assert "Sweep the boathouse" in str(guest.context(chore)["parts"])
    assert "Sweep the boathouse" in start(by=guest.api).hear("Which chore is on Monday?")
    assert [each["status"] for each in api.get(url).data["results"]] == ["ready"]
    assert not any("Salary" in table for table in Document.objects.get().tables)


def test_scanned_pages_that_were_passed_over_are_read_too(chat, add_old):
    add_old("scan.pdf", office_files.scan(1, "Locker code 229"), Format.PDF, paged(["Words in white ink."]))
    upgrade()
    catch_up()
    assert "229" in chat.hear("What is the locker code?") and not tables_with("white ink")


def test_a_file_that_is_refused_now_stays_with_its_owner_who_is_told(client, ann, pip, api_as, bo, start, add_old):
    add_old("staff.xlsx", b"PK\x03\x04 broken", Format.XLSX, paged([SALARIES]))
    upgrade()
    catch_up()
    assert "91234" not in start(by=api_as(bo)).hear("Quillon's salary?")
    assert "91234" in start().hear("Quillon's salary?")
    client.force_login(ann)
    assert "could not be read again" in client.get(f"/agents/{pip.pk}/library/").text


def test_plain_text_is_left_as_it_is(add):
    add("notes.txt", "Bees.")
    add("page.html", "<p>Bees.</p>")
    upgrade()
    assert [each.name for each in Document.objects.filter(read_again=True)] == ["page.html"]


def test_an_attachment_loses_its_hidden_sheet_and_is_still_cited(chat, attach_old):
    attach_old("staff.xlsx", workbook(), paged([SALARIES, ROTA]))
    reply = chat.messages()[-1]
    assert tables_with("91234") and "boathouse" in cited(chat, reply)
    upgrade_attachments()
    catch_up()
    assert not tables_with("91234") and "boathouse" in cited(chat, reply)
    assert "Sweep the boathouse" in chat.hear("Which chore is on Monday?")
    assert not Attachment.objects.get().read_again


def test_the_attachment_of_an_edited_message_is_read_again_without_its_original(api, chat, attach_old):
    attach_old("staff.xlsx", workbook(), paged([SALARIES, ROTA]))
    upgrade_attachments()
    original = chat.messages()[0]
    assert api.post(f"/api/v1/messages/{original['id']}/edit/", {"content": "Who sweeps?"}).status_code == 201
    assert api.post("/api/v1/forgetting/", {"items": [{"kind": "turn", "id": original["turn"]}]}).status_code < 300
    catch_up()
    assert "boathouse" in Attachment.objects.get().text and not tables_with("91234")


def test_an_attachment_that_is_refused_now_keeps_its_text_and_is_not_tried_again(attach_old, monkeypatch):
    monkeypatch.setattr(attachments, "parse", pool.parse)
    attach_old("staff.xlsx", b"PK\x03\x04 broken", paged([ROTA]))
    upgrade_attachments()
    catch_up()
    assert list(Attachment.objects.values_list("text", "read_again")) == [(paged([ROTA]), False)]


def test_only_attachments_that_an_earlier_release_may_have_misread_are_marked(chat):
    attach(chat, "notes.txt", b"Bees.")
    attach(chat, "old.html", b"<p>Bees.</p>")
    Attachment.objects.update(created_at=LONG_AGO)
    attach(chat, "new.html", b"<p>Bees.</p>")
    upgrade_attachments()
    assert [each.name for each in Attachment.objects.filter(read_again=True)] == ["old.html"]
