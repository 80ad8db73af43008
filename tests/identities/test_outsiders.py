"""Every page and route that takes an agent's id, tried by people who do not own it."""

import re
from uuid import uuid4

import pytest
from django.urls import URLResolver, get_resolver

from identities.agents.files import file_at, file_write
from identities.models import Agent
from identities.profiles.services import profile_save
from memory.blocks import block_of, block_set
from memory.notes import notes_write
from tests.identities.steps import publish, signed_in

METHODS = ("get", "post", "put", "patch", "delete")
BODY = {"name": "x", "kind": "skill", "content": "x", "version": 2, "restore": 1, "path": "prompts/tea.md"}


def routes(patterns, prefix="/"):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, f"{prefix}{pattern.pattern}")
        elif pattern.callback.__module__.startswith(("identities", "memory")):
            yield f"{prefix}{pattern.pattern}"


@pytest.fixture
def answers(ann, bo, me, agent, api_as):
    profile_save(by=me, agent=agent, fields={"name": "Quokka"})
    notes_write(by=me, agent=agent, notes={"Quokka": "Quokka"})
    block_set(by=me, agent=agent, name="human", content="Quokka")
    for content in ("Quokka", "Public"):
        file_write(by=me, agent=agent, path="prompts/tea.md", content=content)
        block_set(by=me, agent=agent, name="persona", content=content)
    values = {
        "uuid:id": agent.pk,
        "slug:name": "persona",
        "str:name": "tea",
        "int:number": 1,
        "path:path": BODY["path"],
    }

    def ask():
        pages, api = signed_in(bo), api_as(bo)
        for route in routes(get_resolver().url_patterns):
            if re.match(r"(/api/v1)?/agents/<uuid:id>", route):
                url = re.sub("<(.+?)>", lambda found: str(values.get(found[1], uuid4())), route)
                client, methods = (api, METHODS) if url.startswith("/api/") else (pages, METHODS[:2])
                for method in methods:
                    yield f"{method} {route}", getattr(client, method)(f"{url}?path={BODY['path']}", BODY)

    return ask


def test_a_private_agent_is_not_found(answers):
    found = {request: answer.status_code for request, answer in answers()}
    assert len(found) > 100 and {request for request, status in found.items() if status not in (404, 405)} == set()


def test_a_guest_learns_nothing_of_the_owner_and_changes_nothing_of_the_agent(ann, agent, answers):
    publish(agent)
    assert [request for request, answer in answers() if b"Quokka" in answer.content] == []
    assert Agent.objects.filter(pk=agent.pk, name="Pip", published=True, owner=ann).exists()
    assert agent.files.count() == 1 and file_at(agent, "prompts/tea.md").version == 2
    assert block_of("persona", user=ann, agent=agent).version == 2
