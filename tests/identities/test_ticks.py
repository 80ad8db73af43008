"""The pages say what is true of sharing, and of what an agent is allowed."""

import pytest
from django.urls import reverse

from identities.agents.files import file_start
from identities.profiles.services import field_share, profile_save, visible_fields
from multimind.versions.writing import Writer

HTMX = {"HX-Request": "true"}


@pytest.fixture
def page(client, ann):
    client.force_login(ann)
    return client


@pytest.fixture
def ticked(ann, agent):
    profile_save(by=Writer(ann), agent=agent, fields={"name": "Ann"})
    profile_save(by=Writer(ann), agent=None, fields={"city": "Porto"})
    field_share(user=ann, agent=agent, name="city", shared=True)


def test_removing_an_inherited_field_stops_sharing_it(page, ann, agent, ticked):
    form = {"version": 2, "name": ["name", "city"], "text": ["Ann", ""], "step": "remove", "with": 1}
    rows = page.post(reverse("identities:profile-rows", args=[agent.pk]), form).text
    assert 'name="unshared" value="city"' in rows and "Porto" not in rows

    form = {"version": 2, "name": "name", "text": "Ann", "unshared": "city"}
    page.post(reverse("identities:profile-save", args=[agent.pk]), form)
    assert visible_fields(ann, agent) == {"name": "Ann"}


def test_renaming_a_shared_field_says_who_stops_seeing_it(page, ticked):
    saved = page.post(reverse("identities:profile-save"), {"version": 1, "name": "town", "text": "Porto"}, headers=HTMX)

    assert "is no longer shared with Pip" in saved["X-Toasts"]


def test_restoring_a_version_says_so_too(page, agent, ticked):
    restored = page.post(reverse("identities:profile-history", args=[agent.pk]), {"restore": 1}, follow=True)

    assert "“city” is no longer shared with Pip." in restored.text


def test_the_api_lists_the_cleared_ticks(api, agent, ticked):
    assert api.put("/api/v1/profile/", {"fields": {"city": "Faro"}}).data["unshared"] == []
    assert api.put("/api/v1/profile/", {"fields": {}}).json()["unshared"] == [{"agent": str(agent.pk), "name": "city"}]


def test_an_agent_cannot_be_allowed_to_write_first_without_its_file(page, api, ann, agent):
    address, switch = reverse("identities:agent-choices", args=[agent.pk]), {"heartbeat_enabled": True}

    assert "no HEARTBEAT.md" in page.post(address, switch | {"choice": "heartbeat_enabled"}).text
    assert api.patch(f"/api/v1/agents/{agent.pk}/choices/", switch).status_code == 400
    file_start(user=ann, agent=agent, kind="HEARTBEAT.md")
    assert api.patch(f"/api/v1/agents/{agent.pk}/choices/", switch).data["heartbeat_enabled"]
