"""A request that arrives twice with one idempotency key makes one thing."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.urls import reverse

from chat.models import Conversation, Message
from identities.agents.services import agent_create
from identities.models import Agent

KEY = {"Idempotency-Key": "一"}


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("agents/", {"name": "Dot"}),
        ("starters/helper/", {}),
        ("agents/{agent}/duplicate/", {}),
        ("conversations/", {"agent": "{agent}", "messages": [{"role": "user", "content": "Hello."}]}),
        ("conversations/{chat}/messages/", {"content": "Hello."}),
    ],
)
def test_the_api_answers_a_repeat_with_what_it_made(api, pip, chat, route, body):
    body = body | {"agent": pip.pk} if "agent" in body else body

    def post(headers):
        made = api.post(f"/api/v1/{route.format(agent=pip.pk, chat=chat.id)}", body, headers=headers)
        return made.status_code, made.data["id"], [model.objects.count() for model in (Agent, Conversation, Message)]

    first = post(KEY)
    assert post(KEY) == first and first[0] == 201
    assert post({})[2] > first[2]


@pytest.mark.parametrize(("route", "model"), [("identities:agent-new", Agent), ("chat:new-group", Conversation)])
def test_a_double_click_makes_one(client, ann, agent, route, model):
    client.force_login(ann)
    address, before = reverse(route, args=[agent.pk] if model is Conversation else []), model.objects.count()
    assert 'name="idempotency_key"' in client.get(address).text

    for _click in range(2):
        client.post(address, {"name": "Dot", "title": "Trip", "answers": "always", "idempotency_key": "k"})

    assert model.objects.count() == before + 1


def test_repeats_at_the_same_moment_make_one(transactional_db, ann):
    def create(_number):
        try:
            return agent_create(user=ann, name="Dot", idempotency_key="k").pk
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(create, range(4))) == {Agent.objects.get().pk}


def test_a_key_belongs_to_one_person_and_one_request(api, api_as, bo):
    first = api.post("/api/v1/agents/", {"name": "Dot"}, headers=KEY).data["id"]

    assert api_as(bo).post("/api/v1/agents/", {"name": "Dot"}, headers=KEY).data["id"] != first
    assert api.post("/api/v1/agents/", {"name": "Other"}, headers=KEY).status_code == 409
    assert api.post("/api/v1/agents/", {"name": "Dot"}, headers={"Idempotency-Key": "k" * 256}).status_code == 400
