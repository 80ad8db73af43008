from datetime import UTC, datetime
from uuid import uuid4

import pytest

from tests.jobs import run_jobs
from tests.memory.test_insights import answer
from tests.memory.turns import remember, remember_apart


@pytest.fixture
def base(agent):
    return f"/api/v1/agents/{agent.pk}/"


def said(response):
    return [event["said"] for event in response.json()["results"]]


def test_memories_are_listed_newest_first_or_ranked(ann, agent, api, base):
    dog, *_others = remember_apart(ann, agent, "My dog is Rex.", "It rained.", "I baked bread.")
    assert said(api.get(f"{base}memories/")) == ["I baked bread.", "It rained.", "My dog is Rex."]
    page = api.get(f"{base}memories/?q=dog&limit=2").json()
    assert page["results"][0]["id"] == str(dog.source_id) and page["results"][0]["text"] == "My dog is Rex.\nNoted."
    assert len(page["results"]) == 2 and len(said(api.get(page["next"]))) == 1


def test_memories_can_be_limited_to_a_period(ann, agent, api, base):
    for year in (2020, 2021):
        remember(ann, agent, f"Year {year}.", at=datetime(year, 6, 1, tzinfo=UTC))
    assert said(api.get(f"{base}memories/?until=2021-01-01")) == ["Year 2020."]
    assert said(api.get(f"{base}memories/?q=year&since=2021-01-01")) == ["Year 2021."]


@pytest.mark.parametrize(("query", "field"), [("?since=soon", "since"), ("?q=%00", "q"), ("activity/?days=0", "days")])
def test_a_bad_filter_is_named(api, base, query, field):
    response = api.get(f"{base}memories/{query}")
    assert response.status_code == 400 and field in response.json()


def test_activity_and_embedding_progress(ann, agent, api, base):
    remember(ann, agent, "One.")
    remember(ann, agent, "Two.", embed=False)
    assert [day["events"] for day in api.get(f"{base}memories/activity/?days=3").json()["results"]] == [0, 0, 2]
    assert api.get(f"{base}memories/embedding/").json() == {"embedded": 1, "total": 2, "keywords_only": False}


def test_an_insight_is_made_corrected_unpinned_and_removed(ann, agent, api, base, model):
    remember(ann, agent, "I like tea.")
    model.reply(answer("Likes tea"))
    started = api.post(f"{base}insights/refresh/")
    assert started.status_code == 202 and started.json()["running"]
    run_jobs()
    assert api.get(f"{base}insights/refresh/").json()["outcome"] == "done"
    [insight] = api.get(f"{base}insights/").json()["results"]
    assert [event["said"] for event in insight["evidence"]] == ["I like tea."]

    assert api.patch(f"{base}insights/{insight['id']}/", {"text": " "}).status_code == 400
    corrected = api.patch(f"{base}insights/{insight['id']}/", {"text": "Loves tea"}).json()
    assert corrected["pinned"] and corrected["corrected"]
    path = f"{base}insights/{corrected['id']}/"
    assert not api.patch(path, {"pinned": False}).json()["pinned"]
    assert api.delete(path).json()["receipt"]["counts"]["insight"] == 2
    assert api.get(f"{base}insights/").json()["results"] == []


def test_others_get_nothing_even_of_a_published_agent(ann, bo, agent, api, api_as, base, model):
    remember(ann, agent, "I like tea.")
    model.reply(answer("Likes tea"))
    api.post(f"{base}insights/refresh/")
    run_jobs()
    insight_id = api.get(f"{base}insights/").json()["results"][0]["id"]
    outsider = api_as(bo)
    for route in ("memories/", "memories/activity/", "memories/embedding/", "insights/", "insights/refresh/"):
        assert outsider.get(base + route).status_code == 404
    agent.published = True
    agent.save()
    for route in ("memories/", "memories/?q=tea", "insights/"):
        assert outsider.get(base + route).json()["results"] == []
    for id in (insight_id, uuid4()):
        assert outsider.patch(f"{base}insights/{id}/", {"pinned": True}).status_code == 404
        assert outsider.delete(f"{base}insights/{id}/").status_code == 404
