import json
from datetime import timedelta

import pytest
from django.utils import timezone

from identities.agents.choices import agent_settings_update
from memory.events.archive import turns_show
from memory.insights import analysis, upkeep
from memory.insights.services import (
    evidence_for,
    insight_correct,
    insight_pin,
    insight_remove,
    insights_refresh,
    run_status,
)
from memory.models import Event, Insight
from memory.stores.insights import InsightStore
from multimind.outbound import calls as model_calls
from multimind.privacy.erasure import erase
from multimind.privacy.scopes import EVENT, TURN, Scope
from multimind.privacy.topics import Topic
from tests.fake_model import ALWAYS
from tests.jobs import run_jobs
from tests.memory.turns import remember
from tests.usage import calls


def answer(*texts, confidence="high", **more):
    return json.dumps({"insights": [{"insight": text, "confidence": confidence, **more} for text in texts]})


@pytest.fixture
def reflect(ann, agent, model):
    def run(*replies):
        for reply in replies:
            model.reply(reply)
        insights_refresh(user=ann, agent=agent)
        run_jobs()
        return list(Insight.objects.standing(ann, agent))

    return run


def texts(insights):
    return [insight.text for insight in insights]


def pair(relation):
    return json.dumps({"pairs": [{"old": 1, "new": 1, "relation": relation}]})


def test_the_model_is_shown_only_the_persons_own_words(ann, agent, model, reflect):
    ann.language = "zh-hans"
    ann.save()
    remember(ann, agent, ("Keep it short.", "Certainly, captain."))
    assert texts(reflect(answer("Likes brevity"))) == ["Likes brevity"]
    assert "Keep it short." in model.sent and "captain" not in model.sent and "Simplified Chinese" in model.sent
    assert calls().get(user=ann).requests == 1


@pytest.mark.parametrize(
    ("reply", "confidence"),
    [
        (f"Here you are:\n```json\n{answer('Curious', confidence='HIGH')}\n```", "high"),
        (f"<think>Maybe {{}}?</think>{answer('Curious', confidence='中')}", "medium"),
        (answer("Curious", confidence="低", evidence="the first", mood="fine"), "low"),
    ],
)
def test_untidy_answers_are_read(ann, agent, reflect, reply, confidence):
    remember(ann, agent, "Why is the sky blue?")
    assert [(insight.text, insight.confidence) for insight in reflect(reply)] == [("Curious", confidence)]


@pytest.mark.parametrize("reply", ["{}", "Some thoughts.", '{"insights": [3]}', answer("Calm", confidence="very")])
def test_an_unreadable_answer_changes_nothing_and_the_run_fails(ann, agent, reflect, reply):
    remember(ann, agent, "I like tea.")
    reflect(answer("Likes tea"))
    [rain] = remember(ann, agent, "I like rain.")
    assert texts(reflect(reply)) == ["Likes tea"]
    assert run_status(ann, agent).failed and not Event.objects.get(pk=rain.source_id).analysed


def test_at_most_ten_stand(ann, agent, reflect):
    for batch in "ab":
        remember(ann, agent, f"Hobbies {batch}.")
        reflect(answer(*(f"Likes {batch}{number}" for number in range(25))))
    assert Insight.objects.current().count() == 10


def test_a_run_reads_only_new_turns_and_never_writes_from_old_insights(ann, agent, model, reflect):
    remember(ann, agent, "I like tea.")
    reflect(answer("A tea drinker"))
    remember(ann, agent, "I like rain.")
    reflect(answer("Enjoys weather"), answer("Smuggled: a tea drinker"))
    described = json.dumps(model.requests[1])
    assert "I like rain" in described and "I like tea" not in described and "tea drinker" not in described
    assert sorted(texts(Insight.objects.all())) == ["A tea drinker", "Enjoys weather"]


def test_a_newer_insight_replaces_the_one_it_contradicts(ann, agent, reflect):
    remember(ann, agent, "Keep it short.")
    [old] = reflect(answer("Wants short answers"))
    remember(ann, agent, "From now on, explain at length.")
    assert texts(reflect(answer("Wants long answers"), pair("contradicts"))) == ["Wants long answers"]
    old.refresh_from_db()
    assert old.retired_at and old.text == "Wants short answers"


def test_a_repeated_insight_keeps_its_confidence(ann, agent, reflect):
    remember(ann, agent, "Keep it short.")
    reflect(answer("Wants short answers"))
    remember(ann, agent, "Too long!")
    [insight] = reflect(answer("Likes brevity", confidence="low"), pair("repeats"))
    assert (insight.text, insight.confidence) == ("Likes brevity", "high")


def test_a_pinned_insight_outlasts_contradiction_and_time(ann, agent, reflect):
    remember(ann, agent, "Keep it short.")
    [old] = reflect(answer("Wants short answers"))
    insight_pin(user=ann, agent=agent, insight_id=old.pk, pinned=True)
    Insight.objects.update(created_at=timezone.now() - timedelta(days=999))
    upkeep.fade()
    assert reflect(answer("Wants long answers"), pair("contradicts")) == [old]


def test_unconfirmed_insights_fade_step_by_step(ann, agent, reflect):
    remember(ann, agent, "Keep it short.")
    reflect(answer("Wants short answers"))
    seen = []
    for _step in range(3):
        Insight.objects.update(created_at=timezone.now() - upkeep.FADES_AFTER)
        upkeep.fade()
        upkeep.fade()
        seen += [insight.confidence for insight in Insight.objects.standing(ann, agent)]
    assert seen == ["medium", "low"]


def test_many_turns_are_grouped_by_theme_without_being_asked(ann, agent, model):
    cooking = [f"How long should I roast {number} potatoes in the oven?" for number in range(13)]
    coding = [f"Why does my compiler report error {number} when linking?" for number in range(13)]
    remember(ann, agent, *(text for both in zip(cooking, coding, strict=True) for text in both))
    model.reply(answer("Cooks"), when="potatoes")
    model.reply(answer("Programs"), when="compiler")
    run_jobs(delayed=True)
    assert sorted(("potatoes" in str(sent), "compiler" in str(sent)) for sent in model.requests) == [
        (False, True),
        (True, False),
    ]
    assert [insight.evidence.count() for insight in Insight.objects.all()] == [13, 13]


def test_a_backlog_costs_one_bounded_run(ann, agent, model, monkeypatch):
    monkeypatch.setattr(analysis, "NEWEST_TURNS", 3)
    monkeypatch.setattr(analysis, "OLDER_TURNS", 2)
    remember(ann, agent, *(f"Remark {number}." for number in range(30)))
    model.reply(answer(), times=ALWAYS)
    run_jobs(delayed=True)
    assert len(model.requests) == 1 and model.sent.count("Remark") == 5
    assert not Event.objects.filter(analysed=False).exists()


def test_a_quiet_person_is_analysed_the_next_day(ann, agent, model):
    remember(ann, agent, "I like tea.")
    model.reply(answer("Likes tea"))
    for hours, expected in [(1, []), (25, ["Likes tea"])]:
        Event.objects.update(archived_at=timezone.now() - timedelta(hours=hours))
        upkeep.analyse_all_with_news()
        run_jobs(delayed=True)
        assert texts(Insight.objects.all()) == expected


def test_cited_turns_are_shown_but_every_turn_read_is_a_source(ann, agent, model, reflect):
    tea, _rain = remember(ann, agent, "I like tea.", "I like rain.")
    [insight] = reflect(answer("Enjoys weather", evidence=[1]))
    assert [event.said for event in evidence_for([insight])[insight.pk]] == ["I like rain."]
    assert erase(Scope(ann, items={TURN: [tea.source_id]})).receipt["counts"]["insight"] == 1
    model.reply(answer("Likes rain"))
    run_jobs(delayed=True)
    assert texts(Insight.objects.all()) == ["Likes rain"] and "I like tea" not in model.sent


def test_a_removed_insight_goes_in_every_wording_and_is_not_learnt_again(ann, agent, model, reflect):
    remember(ann, agent, "Planes make my palms sweat.")
    [insight] = reflect(answer("Fears flying"))
    corrected = insight_correct(user=ann, agent=agent, insight_id=insight.pk, text="Dislikes flying")
    assert list(Insight.objects.standing(ann, agent)) == [corrected] and corrected.pinned
    insight_remove(user=ann, agent=agent, insight_id=corrected.pk)
    assert not Insight.objects.exists() and Event.objects.exists()
    reflect()
    assert len(model.requests) == 1


def test_a_run_that_ends_after_an_erasure_writes_nothing(ann, agent, reflect, monkeypatch):
    secret, _other = remember(ann, agent, "I was treated for gout.", "Good morning.")
    ask = model_calls.ask

    def ask_while_erasing(*args, **kwargs):
        erase(Scope(ann, items={EVENT: [secret.source_id]}))
        return ask(*args, **kwargs)

    monkeypatch.setattr(model_calls, "ask", ask_while_erasing)
    reflect(answer("Worries about gout"))
    assert not Insight.objects.exists()


def test_unpinned_insights_are_hidden_with_their_turn(ann, agent, reflect):
    [turn] = remember(ann, agent, "I like tea and rain.")
    kept, other = reflect(answer("Likes tea", "Likes rain"))
    insight_pin(user=ann, agent=agent, insight_id=kept.pk, pinned=True)
    turns_show(user=ann, agent=agent, shown=[], hidden=[turn.source_id])
    assert list(Insight.objects.standing(ann, agent)) == [kept]
    turns_show(user=ann, agent=agent, shown=[turn.source_id], hidden=[])
    assert list(Insight.objects.standing(ann, agent)) == [kept, other]


@pytest.mark.parametrize(
    ("choices", "quota", "outcome"),
    [({"memory_enabled": False}, None, ""), ({"local_only": True}, None, "no_model"), ({}, 0, "over_quota")],
)
def test_nothing_is_sent_unless_allowed(ann, agent, model, reflect, monkeypatch, choices, quota, outcome):
    monkeypatch.setattr("multimind.llm.targets.starter_target", lambda: None)
    remember(ann, agent, "I like tea.")
    agent_settings_update(user=ann, agent=agent, **choices)
    ann.daily_tokens = quota
    ann.save()
    assert reflect(answer("Likes tea")) == [] == model.requests
    assert run_status(ann, agent).outcome == outcome


def test_a_failing_provider_fails_the_run(ann, agent, model, reflect):
    remember(ann, agent, "I like tea.")
    model.fail(500, times=ALWAYS)
    assert reflect() == [] and run_status(ann, agent).outcome == "unanswered"


def test_search_and_export_reach_retired_wordings(ann, bo, agent, reflect):
    [turn] = remember(ann, agent, "I like tea.")
    [old] = reflect(answer("Likes tea"))
    insight_correct(user=ann, agent=agent, insight_id=old.pk, text="Likes coffee")
    assert [match.id for match in InsightStore().search(ann, Topic.parse("tea"))] == [old.pk]
    assert list(InsightStore().search(bo, Topic.parse("tea"))) == []
    [file] = InsightStore().export(ann)
    exported = [(row["text"], row["source_ids"]) for row in map(json.loads, file.chunks)]
    assert exported == [(text, [str(turn.source_id)]) for text in ("Likes tea", "Likes coffee")]
