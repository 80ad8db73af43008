"""“They are told this sentence and its date, in your private chats with them, and nothing else.”"""

import pytest
from django.urls import reverse

from multimind.privacy.erasure import erase, preview
from multimind.privacy.models import Level
from multimind.privacy.scopes import Scope
from tests.memory.facts.conftest import answer, cook, learn, tell, url

__all__ = ["answer", "cook", "learn", "tell", "url"]


@pytest.fixture
def lent(everything_sent, tell, api, url, cook):
    tell("I keep bees.", "Keeps bees")
    fact = tell("Since the chemo prawns close my throat.", "Allergic to shellfish")
    assert api.patch(f"{url}{fact.pk}/", {"lent_to": [cook.pk]}).data["lent_to"] == [cook.pk]
    return fact


def test_a_borrower_is_told_the_sentence_and_nothing_else(lent, start, cook):
    sent = start(agent=cook).hear("What do you know about my health and my bees?")
    assert "Allergic to shellfish" in sent and "my throat" not in sent and "Keeps bees" not in sent


def test_a_loan_reaches_nobody_else_and_no_group(lent, start, cook, bo, api_as):
    for chat in (start(by=api_as(bo), agent=cook), start(agent=cook, group=True), start(agent=cook, temporary=True)):
        assert "shellfish" not in chat.hear()


def test_the_grid_shows_a_loan_and_unticking_ends_it_at_once(lent, page, start, cook, pip):
    chat = start(agent=cook)
    assert "shellfish" in chat.hear() and "Allergic to shellfish" in page.get(reverse("identities:shared-profile")).text
    page.post(reverse("memory:fact-loan", args=[pip.pk, lent.pk]), {"borrower_id": cook.pk})
    assert "shellfish" not in chat.hear() + page.get(reverse("identities:shared-profile")).text


@pytest.mark.parametrize("choice", [{"local_only": True}, {"memory_enabled": False}])
def test_the_lenders_switches_bind_a_lent_fact(lent, start, cook, choose, choice):
    choose(**choice)
    assert "shellfish" not in start(agent=cook).hear()


def test_a_replaced_fact_is_not_sent_and_its_successor_is_not_lent(lent, tell, start, cook, api, url):
    api.delete(f"{url}{api.get(url).data['results'][1]['id']}/")
    tell("The test was negative.", "Not allergic to shellfish", relation="contradicts")
    assert "shellfish" not in start(agent=cook).hear()


@pytest.mark.parametrize("side", ["pip", "cook"])
def test_erasing_either_agents_data_ends_the_loan_and_the_preview_says_so(request, lent, ann, start, cook, side):
    scope = Scope(ann, Level.AGENT, request.getfixturevalue(side).pk)
    assert any("Cook is no longer told" in change for change in preview(scope).changes)
    erase(scope)
    assert "shellfish" not in start(agent=cook).hear()
