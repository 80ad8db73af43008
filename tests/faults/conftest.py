"""Real processes on a private Postgres, talking to the fake model."""

import http.client
import json
from contextlib import closing, contextmanager

import pytest

from tests.site import new_site, request


class Person:
    def __init__(self, site, name):
        self.key = site.person(name)

    def call(self, port, method, path, **body):
        status, text = request(port, method, f"/api/v1/{path}", key=self.key, body=body or None)
        assert status < 300, f"{status} {text}"
        return json.loads(text)

    def start_conversation(self, port):
        agent = self.call(port, "POST", "agents/", name="Pip", prompt="Be brief.")["id"]
        return agent, self.call(port, "POST", "conversations/", agent=agent)["id"]

    def last_message(self, port, conversation):
        return self.call(port, "GET", f"conversations/{conversation}/messages/")["results"][-1]

    @contextmanager
    def stream(self, port, method, path, **body):
        """The data of each event, as it arrives."""
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request(method, f"/api/v1/{path}", json.dumps(body) if body else None, headers)
            yield (json.loads(line[5:]) for line in connection.getresponse() if line.startswith(b"data:"))


@pytest.fixture(scope="module")
def site(model_server):
    url = f"http://127.0.0.1:{model_server.server_port}/v1"
    with new_site(OPENAI_BASE_URL=url, MULTIMIND_MODEL="fake") as site:
        yield site


@pytest.fixture(scope="module")
def person(site):
    return Person(site, "ann")
