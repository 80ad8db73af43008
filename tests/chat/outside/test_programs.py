"""`/mcp`, as a program that sends plain JSON-RPC sees it."""

import json

import pytest
from rest_framework.test import APIClient

from chat.models import Message
from chat.outside import programs
from chat.outside.templatetags.outside import mcp_configurations
from identities.agents.services import agent_create
from memory.facts.services import fact_add
from tests.chat.outside.conftest import last_receipt
from tests.jobs import run_jobs


class Program:
    def __init__(self, key):
        self.key, self.http = key, APIClient(headers={"Authorization": f"Bearer {key['key']}"})

    def post(self, method, **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.http.post("/mcp", body, format="json", headers={"Accept": "application/json, text/event-stream"})

    def call(self, tool, **arguments):
        return self.post("tools/call", name=tool, arguments=arguments).json()["result"]["content"][0]["text"]


@pytest.fixture
def program(api, pip):
    return lambda scope="memory_read", name="Editor", agent=pip: Program(
        api.post("/api/v1/keys/", {"name": name, "agent": agent and agent.pk, "scope": scope}).data
    )


def test_each_kind_of_key_keeps_to_its_own_routes(program, api, bo, client, ann):
    for key in (program(""), program("", agent=None)):
        assert key.post("tools/list").status_code == 403
    reader = program()
    assert [tool["name"] for tool in reader.post("tools/list").json()["result"]["tools"]] == [
        "about_me",
        "search_memory",
    ]
    assert reader.call("remember", text="No.") == "This key has no such tool."
    assert {reader.http.get(path).status_code for path in ("/v1/models", "/api/v1/me/", "/api/v1/export/")} == {403}
    client.force_login(ann)
    assert client.post("/mcp").status_code == 401
    assert api.post("/api/v1/keys/", {"name": "A", "scope": "memory_read"}).status_code == 400
    private = agent_create(user=bo, name="Bo's", prompt="Be brief.")
    assert api.post("/api/v1/keys/", {"name": "A", "scope": "memory_read", "agent": private.pk}).status_code == 404


def test_a_program_reads_one_identity_and_the_person_sees_what(
    program, chat, start, set_profile, api, ann, pip, client
):
    set_profile({"name": "Annie"})
    api.put("/api/v1/profile/", {"fields": {"address": "Quay 4"}})
    fact_add(user=ann, agent=pip, text="Keeps bees.")
    chat.say("My dog is called Biscuit.")
    start(agent=agent_create(user=ann, name="Other", prompt="Be brief.")).say("My dog is called Rex.")
    run_jobs()
    reader = program()
    about, found = reader.call("about_me"), reader.call("search_memory", query="my dog")
    assert "Annie" in about and "Keeps bees" in about and "Quay" not in about
    assert "Biscuit" in found and "Rex" not in found
    reads = api.get(f"/api/v1/keys/{reader.key['id']}/reads/").data["results"]
    assert [(read["tool"], read["count"]) for read in reads] == [("about_me", 0), ("search_memory", 1)]
    client.force_login(ann)
    assert "My dog is called Biscuit." in client.get("/settings/keys/").text

    api.patch("/api/v1/me/", {"memory_enabled": False})
    assert "bees" not in reader.call("about_me") and "Biscuit" not in reader.call("search_memory", query="my dog")


def test_what_a_program_saves_is_a_labelled_turn(program, chat, api):
    writer = program("memory_write")
    for text in ("My editor's theme is Solarized.", "I indent with tabs."):
        assert writer.call("remember", text=text) == "Saved."
    assert "Solarized" in chat.hear("Which theme does my editor have?")
    assert [c["title"] for c in api.get("/api/v1/conversations/?q=tabs").data["results"]] == ["Saved by Editor"]
    assert "at most" in writer.call("remember", text="x" * 30_000) and "must be" in writer.call("remember", text=[])
    api.patch("/api/v1/me/", {"memory_enabled": False})
    assert writer.call("remember", text="A secret.") == "Memory is off, so nothing was saved."
    assert not Message.objects.filter(content="A secret.").exists()


def test_a_receipt_names_only_the_keys_that_were_given_it(program, chat, api):
    program(name="Early").call("search_memory", query="dog")
    chat.say("My dog is called Biscuit.")
    run_jobs()
    (reader := program(name="Late")).call("search_memory", query="dog")
    api.delete(f"/api/v1/keys/{reader.key['id']}/")
    api.delete(chat.url)
    assert last_receipt(api)["keys"] == ["Late"] and reader.post("tools/list").status_code == 401


def test_about_me_keeps_an_old_allergy_and_says_what_it_left_out(program, api, pip, monkeypatch):
    monkeypatch.setattr(programs, "MAX_FACTS", 2)
    for text, subject in [("Allergic to nuts", "health"), *((f"Likes hobby {n}", "other") for n in range(3))]:
        assert api.post(f"/api/v1/agents/{pip.pk}/facts/", {"text": text, "subject": subject}).status_code == 201
    told = program().call("about_me")
    assert "nuts" in told and "hobby 2" in told and "left out for space: 2." in told


def test_each_common_program_is_shown_a_configuration_in_its_own_form():
    code, desktop, vs_code = map(json.loads, mcp_configurations("http://den.lan/mcp", "mm-1").values())
    assert code["mcpServers"] == vs_code["servers"] and "mcpServers" not in vs_code
    bridge = desktop["mcpServers"]["multimind"]
    assert bridge["env"] == {"AUTH_HEADER": "Bearer mm-1"} and "--allow-http" in bridge["args"]
