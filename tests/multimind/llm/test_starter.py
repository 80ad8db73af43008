"""The client's side of the starter model."""

import pytest

from multimind import starter
from multimind.llm import client
from multimind.llm.errors import ModelError
from multimind.llm.events import Status, Text
from multimind.llm.targets import STARTER_PROVIDER, choose, providers_in_use
from multimind.starter import StarterState
from multimind.starter.files import Report, SetupStep
from tests.multimind.llm.test_requests import TOOLS


@pytest.fixture
def states(db, model, monkeypatch):
    """The states that the starter goes through once it is asked for. After the last, it is the fake model."""
    states, asked = [], []

    def state():
        if not asked:
            return StarterState(False, "")
        return states.pop(0) if states else StarterState(True, "")

    def connection():
        return Report(SetupStep.READY, base_url=model.url if asked and not states else "", api_key="k", model="tiny")

    monkeypatch.setattr(client, "STARTER_POLL_SECONDS", 0)
    monkeypatch.setattr(starter, "available", lambda: True)
    monkeypatch.setattr(starter, "request_start", lambda: asked.append(True))
    monkeypatch.setattr(starter, "state", state)
    monkeypatch.setattr(starter, "connection", connection)
    return states


def test_progress_is_shown_until_the_starter_answers(ask, states, model):
    states += [StarterState(False, "Downloading…", 0.5)] * 2 + [StarterState(False, "Starting…")]
    target = choose(None, local_only=True)
    events = ask(to=target, tools=TOOLS)
    assert target.supports_tools
    assert "tools" not in model.last
    assert events[:-1] == [Status("Downloading… 50%"), Status("Starting…"), Text("Noted.")]


def test_a_starter_that_cannot_start_says_why(ask, states):
    states.append(StarterState(False, "", error="The disk is 100% full."))
    with pytest.raises(ModelError, match="100% full"):
        ask(to=choose(None, local_only=True))


def test_the_starter_answers_only_when_nothing_else_may(states, settings):
    assert not choose(None).is_starter
    settings.OPENAI_BASE_URL = settings.MODEL = ""
    assert choose(None).is_starter
    assert providers_in_use() == [(STARTER_PROVIDER, True)]
