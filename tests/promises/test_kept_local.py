"""“What you said to a local model stays on this site, with its files and all that was learnt from it.”"""

import json
from importlib import import_module

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import reverse

from identities.agents.services import agent_create
from identities.models import Agent
from memory.models import Event, Fact
from multimind.llm.models import ChatModel, Provider
from multimind.llm.targets import choose
from multimind.outbound.calls import ask
from multimind.outbound.envelope import Envelope, KeptLocal
from multimind.outbound.models import Purpose
from multimind.privacy.export import export_zip
from multimind.privacy.models import Source
from tests.jobs import run_jobs

SECRET = "My biopsy result was lumbago, and I would rather that nobody outside this house heard of it."
QUESTION = "What was my biopsy result?"


@pytest.fixture
def private(start, inside):
    """A conversation with the local model, which has heard the secret."""
    chat = start(model=inside)
    chat.reply = chat.say(SECRET)
    return chat


@pytest.fixture
def told_outside(model):
    def told_outside():
        run_jobs()
        return json.dumps([[request for request in model.requests if request["model"] != "inside"], model.embedded])

    return told_outside


@pytest.fixture
def url(pip):
    return f"/api/v1/agents/{pip.pk}/"


def learn(api, url, model):
    run_jobs()
    model.reply(
        json.dumps({"facts": [{"fact": "Has lumbago", "quote": "My biopsy result was lumbago"}]}), when="lumbago"
    )
    api.post(f"{url}facts/refresh/")
    run_jobs()


def test_all_that_came_from_a_local_turn_stays_until_it_is_released(
    api, url, private, start, inside, model, told_outside
):
    private.use("memory_write", key="biopsy", value="lumbago")
    private.use("update_profile", fields={"illness": "lumbago"})
    private.use("core_memory_append", block="human", content="Has lumbago.")
    private.use("write_file", path="SOUL.md", content="Gentle about lumbago.")
    learn(api, url, model)
    model.reply('{"insights": [{"insight": "Brave about lumbago", "confidence": "high"}]}', when="lumbago")
    api.post(f"{url}insights/refresh/")
    run_jobs()
    chat = start()
    reply = chat.say(QUESTION)
    for tool, arguments in [("search_memory", {"query": "biopsy"}), ("memory_read", {"key": "biopsy"})]:
        chat.use(tool, **arguments)
    api.post(f"{url}insights/refresh/")
    assert "lumbago" not in told_outside() + str(chat.context(reply)) and reply["caveats"] == ["kept_local"]
    assert start(model=inside).hear(QUESTION).count("lumbago") >= 7

    assert len(api.get(f"{url}kept-local/").data["results"]) == api.post(f"{url}kept-local/release/").data["released"]
    assert start().hear(QUESTION).count("lumbago") >= 7 and model.last["model"] == "outside"


@pytest.mark.parametrize("change", ["choose", "withdraw"])
def test_another_model_in_the_conversation_gets_neither_its_history_nor_its_files(api, private, change, told_outside):
    file = SimpleUploadedFile("scan.txt", b"Sciatica too.")
    api.post(f"{private.url}messages/", {"content": "Read this.", "files": [file]}, format="multipart")
    api.patch(private.url, {"model": None}) if change == "choose" else ChatModel.objects.get(name="inside").delete()
    reply = private.say(QUESTION)
    assert reply["caveats"] == ["kept_local"]
    assert not any(word in told_outside() + str(private.context(reply)) for word in ("lumbago", "Sciatica"))


def test_a_local_turn_is_sent_again_only_once_the_person_agrees(api, page, private, told_outside):
    api.patch(private.url, {"model": None})
    question, reply = private.messages()
    for message, action in [(reply, "regenerate"), (reply, "continue"), (question, "edit")]:
        assert private.act(message, action, content=SECRET).status_code == 409
    again = reverse("chat:regenerate", args=[reply["id"]])
    assert page.post(again).status_code == 428
    assert "lumbago" not in told_outside() and len(private.messages()) == 2
    assert page.post(again, headers={"X-Confirmed": "yes"}).status_code == 204
    assert not Source.objects.get().kept_local
    private.act(private.messages()[-1], "stop")


def test_a_local_reply_to_a_turn_that_had_left_stays(start, inside, model, told_outside):
    chat = start()
    reply = chat.say("Guess what I have.")
    model.reply("It is lumbago.")
    chat.act(reply, "regenerate", model=inside)
    chat.say("Are you sure?")
    assert "lumbago" not in told_outside()


def test_what_was_stored_under_local_models_only_stays_once_that_is_off(start, choose, inside, told_outside):
    choose(local_only=True)
    start(messages=[{"role": "user", "content": SECRET}])
    choose(local_only=False)
    start().hear(QUESTION)
    assert "lumbago" not in told_outside()


def test_what_outlasts_a_local_conversation_stays_local_and_can_be_released(api, url, private, start, told_outside):
    private.use("write_file", path="SOUL.md", content="Gentle about lumbago.")
    api.delete(f"{private.url}?keep_agent=true")
    start().say()
    assert "lumbago" not in told_outside()
    [line] = api.get(f"{url}kept-local/items/").data["results"]
    api.put(f"{url}kept-local/items/{line['id']}/", {"kept_local": False})
    assert "lumbago" in start().hear()


def test_programs_are_not_given_it(api, pip, private, complete, told_outside):
    run_jobs()
    complete(QUESTION)
    run_jobs()
    key = api.post("/api/v1/keys/", {"name": "Editor", "agent": str(pip.pk), "scope": "memory_read"}).data["key"]
    api.credentials(HTTP_AUTHORIZATION=f"Bearer {key}")
    call = {"name": "search_memory", "arguments": {"query": "biopsy"}}
    found = api.post(
        "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, HTTP_ACCEPT="application/json"
    )
    assert QUESTION in found.content.decode() and "lumbago" not in told_outside() + found.content.decode()


def test_a_lent_fact_stays_local_and_is_marked_so(ann, api, url, page, private, start, inside, model, told_outside):
    learn(api, url, model)
    cook = agent_create(user=ann, name="Cook", prompt="Cook.")
    api.patch(f"{url}facts/{Fact.objects.get().pk}/", {"lent_to": [str(cook.pk)]})
    chat = start(agent=cook)
    assert chat.say(QUESTION)["caveats"] == ["kept_local"] and "lumbago" not in told_outside()
    for address in (reverse("chat:panel", args=[chat.id]), reverse("memory:page", args=[cook.pk])):
        assert "Only local models are told this." in page.get(address).text
    assert "lumbago" in start(agent=cook, model=inside).hear(QUESTION)


def test_one_field_fact_or_document_can_be_kept_local(api, url, start, set_profile, inside, model, told_outside):
    start().say(SECRET)
    learn(api, url, model)
    set_profile({"debt": "Owes Quill", "town": "Leith"})
    api.post(
        f"{url}documents/", {"file": SimpleUploadedFile("biopsy.txt", b"Biopsy result: sciatica.")}, format="multipart"
    )
    for item in api.get(f"{url}kept-local/items/").data["results"]:
        api.put(f"{url}kept-local/items/{item['id']}/", {"kept_local": "Leith" not in item["text"]})
    set_profile({"debt": "Owes Quill more", "town": "Leith"})
    api.patch(f"{url}facts/{Fact.objects.get().pk}/", {"text": "Has bad lumbago"})
    api.post(f"{url}kept-local/release/")
    model.requests.clear()
    model.embedded.clear()
    start().hear(QUESTION)
    assert [word for word in ("Leith", "Quill", "lumbago", "sciatica") if word in told_outside()] == ["Leith"]
    assert all(word in start(model=inside).hear(QUESTION) for word in ("Quill", "lumbago", "sciatica"))


def test_the_mark_survives_an_export_and_an_import(ann, bo, api_as, private, start, choose, told_outside):
    Agent.objects.update(published=True)
    choose(local_only=True)
    choose(by=(as_bo := api_as(bo)), memory_enabled=True)
    as_bo.post("/api/v1/imports/", {"file": SimpleUploadedFile("e.zip", b"".join(export_zip(ann)))}, format="multipart")
    run_jobs()
    assert Source.objects.get(user=bo).kept_local and bo.pk in Agent.objects.get().agent_settings.filter(
        local_only=True
    ).values_list("user", flat=True)
    choose(by=as_bo, local_only=False)
    start(by=as_bo).hear(QUESTION)
    assert "lumbago" not in told_outside()


def test_an_upgrade_marks_the_turns_that_a_local_model_answered(private, start):
    start().say("Hello.")
    Source.objects.update(kept_local=False)
    with connection.cursor() as cursor:
        cursor.execute(import_module("chat.migrations.0007_kept_local").MARK_LOCAL_TURNS)
    assert [str(turn.pk) for turn in Source.objects.filter(kept_local=True)] == [private.reply["turn"]]


def test_the_way_out_refuses_what_a_caller_forgot_to_leave_out(ann, pip, private, told_outside):
    run_jobs()
    envelope = Envelope(ann, pip.pk, Purpose.FACTS, {Event.objects.get()})
    with pytest.raises(KeptLocal):
        ask(envelope, choose(None), [{"role": "user", "content": SECRET}])
    assert "lumbago" not in told_outside()


def test_the_page_says_when_words_will_leave_after_all(page, private, told_outside):
    address = reverse("chat:conversation", args=[private.id])
    assert "What you send stays on this site." in page.get(address).text
    ChatModel.objects.get(name="inside").delete()
    sent = page.post(reverse("chat:send", args=[private.id]), {"content": "And sciatica.", "stays_local": ""})
    assert sent.status_code == 428 and "sciatica" not in told_outside()
    assert "Your last message stayed on this site. The next one goes to outside." in page.get(address).text


@pytest.mark.parametrize("name", ["gpt-oss:120b-cloud", "renamed"])
def test_ollamas_cloud_models_are_not_local(api_as, bo, inside, model, name):
    bo.is_staff = True
    bo.save()
    model.listed = [{"id": "renamed:latest"}]
    tags = {"models": [{"name": "renamed:latest", "remote_host": "https://ollama.com:443"}]}
    model.raw(json.dumps(tags).encode(), path="/api/tags")
    provider = Provider.objects.get(is_local=True)
    added = api_as(bo).post("/api/v1/admin/models/", {"provider": str(provider.pk), "name": name}).data["id"]
    assert not choose(ChatModel.objects.get(pk=added).pk).is_local
    assert choose(ChatModel.objects.get(pk=added).pk, local_only=True).model == "inside"
