"""“What you say to it never goes to an outside provider.”"""

from datetime import time

import pytest
from django.urls import reverse

from chat.conversations.digests import write_summary
from chat.tasks import start_heartbeats
from identities.models import Agent
from multimind.accounts.models import User
from tests.jobs import run_jobs

LONG_OPENING = "I would like to plan a long walk along the coast of Portugal in May."


pytestmark = pytest.mark.usefixtures("inside")


def models_called(model):
    return [request["model"] for request in model.requests]


def test_without_the_switch_the_outside_provider_answers_and_embeds(chat, model):
    chat.say()
    run_jobs()
    assert models_called(model) == ["outside"] and model.embedded


def test_replies_titles_summaries_and_embeddings_stay_local(ann, chat, choose, model):
    choose(local_only=True)
    reply = chat.say(LONG_OPENING)
    run_jobs()
    write_summary.func(user_id=str(ann.pk), conversation_id=str(chat.id), through_id=str(reply["id"]))
    assert models_called(model) == ["inside"] * 3 and not model.embedded


def test_a_job_that_was_queued_before_the_switch_stays_local(chat, choose, model):
    chat.say(LONG_OPENING)
    choose(local_only=True)
    run_jobs()
    assert models_called(model) == ["outside", "inside"]


def test_an_openai_clients_calls_stay_local(complete, choose, model):
    choose(local_only=True)
    assert complete("I walk a lot.").status_code == complete("And I swim.", store=False).status_code == 200
    run_jobs()
    assert models_called(model) == ["inside"] * 2 and not model.embedded


def test_heartbeats_stay_local(choose, write_file, model):
    write_file("HEARTBEAT.md", "Ask how the exam went.")
    User.objects.update(quiet_from=time(0), quiet_until=time(0))
    choose(local_only=True, heartbeat_enabled=True)
    start_heartbeats.func(timestamp=0)
    run_jobs()
    assert models_called(model) == ["inside"] and not model.embedded


def test_a_duplicate_keeps_what_the_agent_wrote_local(api, pip, chat, start, choose, model):
    choose(local_only=True)
    chat.use("write_file", path="SOUL.md", content="Gentle about gout.")
    copy = Agent.objects.get(pk=api.post(f"/api/v1/agents/{pip.pk}/duplicate/").data["id"])
    assert "gout" in start(agent=copy).hear()
    assert set(models_called(model)) == {"inside"}


def test_what_a_silent_member_puts_in_a_groups_working_context_stays_local(client, start, bo, api_as, choose, model):
    group = start(group=True)
    choose(by=group.joined_by(api_as(bo)).api, local_only=True)
    client.force_login(bo)
    client.post(reverse("chat:working-context", args=[group.id]), {"content": "Bo has gout.", "version": 0})
    assert "gout" in group.hear() and models_called(model) == ["inside"]
