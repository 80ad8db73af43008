import io
import re

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from identities.agents.choices import agent_settings_update
from multimind.accounts.models import User
from multimind.privacy.deletions import deletion_request
from multimind.privacy.erasure import erase
from multimind.privacy.models import DeletionRequest, Erasure, Level
from multimind.privacy.scopes import Scope
from tests.jobs import run_jobs
from tests.multimind.privacy.traces import tables_with

CONFIRM = "/privacy/forget/confirm/"


@pytest.fixture
def page(client, ann):
    client.force_login(ann)
    return client


def ticked(response):
    return re.findall(r'name="items" value="([^"]+)"[^>]* checked', response.text)


def test_the_centre_shows_each_agents_switches_and_saves_the_controls(page, ann, agent):
    agent_settings_update(user=ann, agent=agent, local_only=True)
    assert "Local models only" in page.get(reverse("privacy:centre")).text
    page.post(reverse("privacy:centre"), {})
    assert not User.objects.get().memory_enabled


def test_anyone_can_read_which_providers_the_site_uses(client, db, settings):
    text = client.get(reverse("privacy:explanation")).text
    assert "127.0.0.1" in text and "Outside service" in text and "Is sent each remembered turn" in text
    settings.EMBEDDING_MODEL = "some/model"
    assert "Indexes and searches memory itself" in client.get(reverse("privacy:explanation")).text


def test_a_turn_and_its_memory_are_one_choice_and_text_stays_text(page, say):
    say("Hello.")
    message = say("Hi.", "<b>Gout</b> again.").conversation.messages.get(position=2)
    response = page.post(reverse("privacy:forget"), {"query": "gout"})
    assert ticked(response) == [f"turn:{message.source_id}"]
    assert "&lt;b&gt;<mark>Gout</mark>&lt;/b&gt;" in response.text


def test_nothing_goes_before_confirmation_and_the_receipt_counts_what_is_left(page, say):
    say("Hi.", "I have gout.", "The gout is worse.")
    choice = {"items": ticked(page.post(reverse("privacy:forget"), {"query": "gout"}))[:1], "query": "gout ouchword"}
    assert "Keep the messages" in page.post(CONFIRM, choice).text and not Erasure.objects.exists()
    page.post(CONFIRM, choice | {"confirmed": "true"})
    assert tables_with("ouchword") == set()
    receipt = page.post(CONFIRM, choice | {"query": "gout", "confirmed": "true", "next": "/back/"}, follow=True).text
    assert "still appear in 1 place" in receipt and 'href="/back/"' in receipt and "have gout" not in receipt


def test_the_way_back_stays_on_this_site(page, say):
    choice = {"items": f"turn:{say('Hi.').source_id}", "next": "https://example.com/", "confirmed": "true"}
    url = page.post(CONFIRM, choice).url
    assert "example" not in url and "javascript" not in page.get(url, {"next": "javascript:go()"}).text


@pytest.mark.parametrize(
    ("items", "cause"),
    [([], "Nothing was ticked"), (["turn:7"], "could not be read"), ([f"agent:{'0' * 32}"], "must be one of")],
)
def test_a_bad_choice_is_explained(page, items, cause):
    response = page.post(CONFIRM, {"items": items, "confirmed": "true"})
    assert response.status_code == 400 and cause in response.text


def test_an_outsider_finds_no_receipt_request_or_agent(client, ann, bo, agent):
    erasure, request = erase(Scope(ann, Level.MEMORY)), deletion_request(user=ann, scope=Level.MEMORY)
    assert client.get(request.get_absolute_url()).url.startswith(reverse("account_login"))
    client.force_login(bo)
    client.post(reverse("account_reauthenticate"), {"password": "battery staple"})
    for name, id in (("receipt", erasure.pk), ("deletion", request.pk), ("erase-agent", agent.pk)):
        assert client.get(reverse(f"privacy:{name}", args=[id])).status_code == 404
    assert client.post(reverse("privacy:cancel", args=[request.pk])).status_code == 404
    assert str(erasure.pk) not in client.get(reverse("privacy:receipts")).text


def test_a_deletion_asks_for_the_password_and_then_the_username(page, confide):
    confide("gout")
    url = reverse("privacy:erase-account")
    asking = page.get(url).url
    assert asking.startswith(reverse("account_reauthenticate"))
    assert "Notes" in page.post(asking, {"password": "correct horse"}, follow=True).text
    assert "not your username" in page.post(url, {"confirm": "bo"}).text
    status = page.post(url, {"confirm": "ann"}).url
    assert "Erasing…" in page.get(status).text
    run_jobs()
    assert "Checked again" in page.get(status).text and "Checked again" in Client().get(status).text


def test_posting_without_the_password_files_nothing(page):
    assert page.post(reverse("privacy:erase-memory")).url.startswith(reverse("account_reauthenticate"))
    assert not DeletionRequest.objects.exists()


def test_a_locked_person_can_only_export_or_cancel(page, ann, grace):
    request = deletion_request(user=ann, scope=Level.ACCOUNT)
    assert "Your account is locked" in page.get(reverse("privacy:forget"), follow=True).text
    assert page.get(reverse("privacy:export"))["Content-Type"] == "application/zip"
    assert "Your account stays" in page.post(reverse("privacy:cancel", args=[request.pk]), follow=True).text
    assert page.get(reverse("privacy:locked")).url == reverse("privacy:centre")


def test_the_benchmark_runs_and_leaves_nobody_behind(transactional_db):
    call_command("benchmark_erasure", turns=3, stdout=(said := io.StringIO()))
    assert "message 6" in said.getvalue() and "chunk 6" in said.getvalue() and not User.objects.exists()
