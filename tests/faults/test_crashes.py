"""Whatever dies, nothing that was acknowledged is lost, and the site recovers by itself."""

import os
import signal
import threading

import pytest

from tests.site import wait_for


@pytest.fixture(scope="module")
def server(site):
    return site.serve()


def kill(pids):
    for pid in pids:
        os.kill(pid, signal.SIGKILL)


def remembered(person, port, agent):
    return [event["said"] for event in person.call(port, "GET", f"agents/{agent}/memories/")["results"]]


def test_a_web_process_killed_in_mid_reply(site, server, person, model):
    agent, conversation = person.start_conversation(server.port)
    model.reply("one two", when="Count.", hold=threading.Event())
    with person.stream(server.port, "POST", f"conversations/{conversation}/messages/", content="Count.", stream=True):
        wait_for(lambda: person.last_message(server.port, conversation)["content"] == "one")
        kill(server.children("web"))
    site.sql("UPDATE chat_message SET heartbeat_at = now() - interval '1 minute'")  # in place of waiting

    wait_for(lambda: remembered(person, server.port, agent) == ["Count."])
    reply = person.last_message(server.port, conversation)
    assert (reply["status"], reply["content"]) == ("failed", "one")
    assert person.call(server.port, "POST", f"messages/{reply['id']}/regenerate/")["status"] == "complete"


def test_postgres_killed_in_mid_reply(site, server, person, model):
    agent, conversation = person.start_conversation(server.port)
    model.reply("one two", when="Count.", hold=(release := threading.Event()))
    path = f"conversations/{conversation}/messages/"
    with person.stream(server.port, "POST", path, content="Count.", stream=True) as events:
        assert next(events) == {"delta": "one"}
        kill([site.postgres_pid()])
        release.set()
        reply = list(events)[-1]["message"]
    assert (reply["status"], reply["content"]) == ("complete", "one two")
    wait_for(server.is_healthy)
    wait_for(lambda: remembered(person, server.port, agent) == ["Count."])


def test_a_worker_killed_in_mid_job(site, server, person, model):
    _agent, conversation = person.start_conversation(server.port)
    model.reply("Never finished", when="Write a title", hold=threading.Event())
    model.reply("A long walk", when="Write a title")
    person.call(server.port, "POST", f"conversations/{conversation}/messages/", content="Plan a walk with me. " * 5)
    wait_for(lambda: "Write a title" in model.sent)
    kill(server.children("worker"))
    site.sql("UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 minute'")  # in place of waiting
    wait_for(lambda: person.call(server.port, "GET", f"conversations/{conversation}/")["title"] == "A long walk")
