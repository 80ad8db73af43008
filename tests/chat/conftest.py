"""Replies run on the background loop, with connections of their own, so these tests commit."""

import json

import pytest

from identities.agents.services import agent_create
from multimind.database.loop import wait
from multimind.llm import priority
from multimind.llm.targets import choose
from tests.jobs import run_jobs
from tests.site import wait_for


def events_of(response):
    """The data of each server-sent event."""
    lines = b"".join(response).decode().split("\n")
    return [line[6:] if line == "data: [DONE]" else json.loads(line[6:]) for line in lines if line.startswith("data: ")]


def wait_until_in_use():
    """A reply marks its local provider beside its own work, so the mark can come after a very quick reply."""
    wait_for(lambda: wait(priority.is_in_use(choose(None))))


class Chat:
    """One person's side of a conversation, through the API."""

    def __init__(self, api, id, model):
        self.api, self.id, self.model, self.url = api, id, model, f"/api/v1/conversations/{id}/"

    def post(self, content, **more):
        return self.api.post(f"{self.url}messages/", {"content": content, **more})

    def say(self, content="Hello."):
        response = self.post(content)
        assert response.status_code == 201, response.data
        return response.data

    def hear(self, content="Hello."):
        """What the model is sent for this message, once the worker has caught up."""
        run_jobs()
        self.say(content)
        return self.model.sent

    def use(self, tool, /, **arguments):
        self.model.call(tool, **arguments)
        return self.say("Go ahead.")

    def messages(self):
        return self.api.get(f"{self.url}messages/?limit=1000").data["results"]

    def texts(self):
        return [message["content"] for message in self.messages()]

    def act(self, message, action, **body):
        return self.api.post(f"/api/v1/messages/{message['id']}/{action}/", body)

    def context(self, reply):
        return self.api.get(f"/api/v1/messages/{reply['id']}/context/").data

    def joined_by(self, api, **choices):
        token = self.api.post(f"{self.url}invitations/").data["token"]
        assert api.post(f"/api/v1/invitations/{token}/accept/", choices).status_code == 200
        return Chat(api, self.id, self.model)


@pytest.fixture
def pip(transactional_db, ann):
    return agent_create(user=ann, name="Pip", prompt="Be a lighthouse keeper.")


@pytest.fixture
def start(api, pip, model):
    def start(by=api, agent=pip, **options):
        response = by.post("/api/v1/conversations/", {"agent": str(agent.pk), **options})
        assert response.status_code == 201, response.data
        return Chat(by, response.data["id"], model)

    return start


@pytest.fixture
def chat(start):
    return start()


@pytest.fixture
def set_profile(api, pip):
    def set_profile(fields, by=api, **marks):
        assert by.put(f"/api/v1/agents/{pip.pk}/profile/", {"fields": fields, **marks}).status_code == 200

    return set_profile


@pytest.fixture
def write_file(api, pip):
    def write_file(path, content):
        assert api.put(f"/api/v1/agents/{pip.pk}/files/{path}", {"content": content}).status_code == 200

    return write_file
