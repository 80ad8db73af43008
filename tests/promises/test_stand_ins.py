"""An outside provider is not told who is asking, and the person sees only real values."""

import json
import re
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from multimind.accounts.models import User
from multimind.outbound.models import HiddenWord
from multimind.outbound.standins.mask import NOTE
from multimind.privacy.export import export_zip
from tests.jobs import run_jobs

PHONE = "07700 900412"
WORDS = "/api/v1/hidden-words/"


@pytest.fixture(autouse=True)
def stand_ins(ann):
    ann.stand_ins = True
    ann.save()


def stand_in(model, kind="NAME"):
    return re.findall(rf"\[{kind}_\w+\]", model.sent)[-1]


def listed(api):
    return {word["text"]: word["origin"] for word in api.get(WORDS).data["results"]}


def test_no_call_holds_the_persons_names_or_words(api, pip, start, set_profile, model, everything_sent):
    set_profile({"name": "ann fairweather", "partner": "Joss (42)", "medicine_name": "Metformin"})
    assert api.post(WORDS, {"text": " Lidgate  Mills "}).status_code == 201
    start().say(f"My daughter Ottilie rang {PHONE} from LIDGATE MILLS, and I have been wondering all day what for.")
    sent = start().hear("Did Ottilie tell me why she rang Joss?")
    for job in ("facts", "insights"):
        api.post(f"/api/v1/agents/{pip.pk}/{job}/refresh/")
    run_jobs()
    assert "Metformin" in sent and "wondering" in sent and NOTE in sent
    assert model.embedded and any("response_format" in request for request in model.requests)
    assert not re.search(r"(?i)\bann\b|fairweather|joss|ottilie|lidgate|900412", everything_sent())
    names = dict.fromkeys(("Ann", "Fairweather", "Joss"), "profile")
    assert listed(api) == names | {"Lidgate Mills": "listed", "Ottilie": "learnt"}


def test_the_reply_its_reasoning_and_its_tools_get_the_real_value(api, pip, chat, model):
    chat.say(f"Ring {PHONE}.")
    number = stand_in(model, "PHONE")
    model.call("memory_write", key="phone", value=number)
    model.reply(f"<think>It is {number}</think>Saved {number.lower()}.")
    reply = chat.say("Remember that.")
    assert (reply["content"], reply["reasoning"].strip()) == (f"Saved {PHONE}.", f"It is {PHONE}")
    assert api.get(f"/api/v1/agents/{pip.pk}/notes/").data["results"][0]["value"] == PHONE
    assert "900412" not in json.dumps(model.requests)


def test_what_was_sent_stays_as_the_provider_got_it(api, page, chat, model):
    reply = chat.say(f"My son Bram has {PHONE}. Is Lidgate near?")
    got = re.search("My son .*", model.sent)[0]
    api.post(WORDS, {"text": "Bram", "hidden": False})
    api.post(WORDS, {"text": "Lidgate"})
    context = chat.context(reply)
    assert {got, NOTE} <= {part["text"] for part in context["parts"]} and context["hidden"] == ["Bram", PHONE]
    assert f"Bram · {PHONE}" in page.get(f"/chat/{chat.id}/").text
    assert "Bram" in chat.hear() and "Lidgate" not in model.sent


def test_one_message_can_go_as_written(chat, set_profile, model):
    set_profile({"name": "Fairweather"})
    reply = chat.post(f"Is {PHONE} a mobile?", as_written=True).data
    assert PHONE in model.sent and "Fairweather" not in model.sent
    chat.act(reply, "regenerate")
    assert PHONE in model.sent
    assert PHONE not in chat.hear()


def test_it_can_be_switched_off_for_an_agent_or_the_account(api, start, choose):
    choose(stand_ins=False)
    assert PHONE in start().hear(PHONE)
    choose(stand_ins=True)
    assert PHONE not in start().hear(PHONE)
    assert api.patch("/api/v1/me/", {"stand_ins": False}).data["stand_ins"] is False
    assert PHONE in start().hear(PHONE)


def test_a_group_hides_a_members_words_on_anyones_turn_and_tells_nobody_the_rest(api, api_as, bo, start, model):
    for word in ("Lidgate", "Quillon"):
        api.post(WORDS, {"text": word})
    group = start(group=True)
    group.say("I am at Lidgate.")
    guest = group.joined_by(api_as(bo))
    reply = guest.say("Lidgate or Quillon?")
    assert not re.search(r"Lidgate|\bann\b", model.sent) and guest.context(reply)["hidden"] == ["Lidgate"]


def test_a_learnt_name_goes_with_its_turn_and_a_listed_word_when_it_is_forgotten(api, chat, forget):
    chat.say("My son Bram is nine.")
    api.post(WORDS, {"text": "Bram", "hidden": False})
    for word in ("Lidgate", "Quillon"):
        api.post(WORDS, {"text": word})
    api.delete(chat.url)
    forget("Lidgate")
    assert listed(api) == {"Quillon": "listed"}
    assert api.delete(f"{WORDS}?text=quillon").status_code == 204 and not HiddenWord.objects.exists()


def test_what_the_person_chose_moves_with_their_export(api, api_as, ann, bo, chat):
    chat.say("My son Bram and my daughter Ines are twins.")
    api.post(WORDS, {"text": "Bram", "hidden": False})
    api.post(WORDS, {"text": "Lidgate"})
    export = SimpleUploadedFile("export.zip", b"".join(export_zip(ann)))
    (other := api_as(bo)).post("/api/v1/imports/", {"file": export}, format="multipart")
    run_jobs()
    assert listed(other) == listed(api) == {"Bram": "unhidden", "Ines": "learnt", "Lidgate": "listed"}


@pytest.mark.parametrize("text", ["", "x", "?!", "x" * 101])
def test_what_is_no_word_is_refused(api, text):
    assert "text" in api.post(WORDS, {"text": text}).data and not HiddenWord.objects.exists()


def test_an_upgrade_switches_it_on_and_learns_from_earlier_turns(api, chat):
    chat.say("My son Bram is nine.")
    HiddenWord.objects.all().delete()
    import_module("chat.migrations.0012_stand_ins").learn_names(apps, None)
    assert listed(api) == {"Bram": "learnt"} and User().stand_ins
