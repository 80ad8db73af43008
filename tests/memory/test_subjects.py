"""The outer ring of a search for things to forget, with the real embedder."""

import pytest
from django.core.management import call_command
from django.utils import timezone

from chat.conversations.services import PastMessage, conversation_create, conversation_load
from chat.forgetting import subjects
from identities.agents.services import agent_create
from identities.profiles.services import profile_save
from memory.facts.nearness import FactBacklog
from memory.facts.queue import reader_lock
from memory.models import Fact, FactTurn
from memory.notes import notes_write
from memory.subjects import history
from multimind.accounts.models import User
from multimind.privacy.topics import Topic
from multimind.versions.writing import Writer
from tests.jobs import run_jobs

CHATTER = [
    "Which ferry goes to Skye?",
    "Translate this invoice into French.",
    "How long do I boil an egg?",
    "My printer jams on thick paper.",
    "Suggest a name for a grey kitten.",
    "Who won the cup in 1998?",
    "怎么给自行车换内胎？",
    "帮我写一封请假邮件。",
    "When should tulips be planted?",
    "Explain how a rainbow forms.",
]


@pytest.fixture
def talk(ann, agent):
    def talk(*texts, agent=agent):
        past = [PastMessage("user", text) for text in texts]
        return conversation_load(user=ann, conversation=conversation_create(user=ann, agent=agent), messages=past)

    for text in CHATTER:
        talk(text)
    return talk


def offered(user, query, kind="turn", agent_id=None, **options):
    run_jobs()
    found = subjects.search(user, Topic.parse(query, agent_id), **options)
    return {match.text: match.reason for match in found if match.kind == kind}


@pytest.mark.parametrize("shortlist", [400, 4])
def test_a_subject_comes_first_in_other_words_either_language_and_with_any_agent(ann, talk, monkeypatch, shortlist):
    monkeypatch.setattr(history, "SHORTLIST", shortlist)
    monkeypatch.setattr(history, "SPREAD", 5)
    said = ["The bank raised the interest on our house loan.", "这个月的房贷还不上了。"]
    talk(said[0])
    talk(said[1], agent=agent_create(user=ann, name="Dot"))
    assert set(list(offered(ann, "my mortgage"))[:2]) == set(said)


def test_each_turn_says_why_it_is_there(ann, talk):
    talk("My asthma is back, so I am on Fostair again.", "Is 310 bad?")
    talk("I can hardly breathe, and I wheeze at night.")
    talk("Where can I get Fostair cheaper?")
    assert dict(list(offered(ann, "my asthma").items())[:4]) == {
        "My asthma is back, so I am on Fostair again.": "words",
        "I can hardly breathe, and I wheeze at night.": "meaning",
        "Where can I get Fostair cheaper?": "likeness",
        "Is 310 bad?": "neighbour",
    }


def test_a_search_of_one_agent_offers_nothing_of_another(ann, agent, talk):
    talk("The bank raised the interest on our house loan.", agent=agent_create(user=ann, name="Dot"))
    assert set(offered(ann, "my mortgage", agent_id=agent.pk)) <= set(CHATTER)


def test_the_ticks_lead_to_more_like_them(ann, talk):
    [ticked] = talk("The solicitor wants the custody papers by Friday.")
    talk("Our court hearing about who keeps the children was moved.")
    assert list(offered(ann, "Qzx", ticked=[("turn", ticked.source_id)]).items())[:2] == [
        (ticked.content, "ticked"),
        ("Our court hearing about who keeps the children was moved.", "likeness"),
    ]


def test_a_fact_near_in_meaning_brings_the_turn_that_gave_it(ann, agent, talk):
    [said] = talk("Yes, since last spring.")
    now, reader = timezone.now(), reader_lock(ann, agent)
    turn = FactTurn.objects.create(
        source=said.source, reader=reader, conversation_id=said.conversation_id, state="read", due_at=now
    )
    for text, source in [("Injects insulin for high blood sugar.", turn), ("Plays the cello.", None)]:
        Fact.objects.create(user=ann, agent=agent, text=text, turn=source, said_at=now, own_words=True)
    FactBacklog(ann, agent).embed_batch()
    assert offered(ann, "diabetes", "fact") == {"Injects insulin for high blood sugar.": "meaning"}
    assert offered(ann, "diabetes")[said.content] == "fact"


def test_notes_are_offered_by_meaning_and_by_the_subjects_own_words(ann, agent, talk):
    talk("My asthma is back, so I am on Fostair again.")
    talk("Does Fostair help asthma at once?")
    notes = {"lungs": "Short of breath, uses an inhaler", "errand": "Collect Fostair on Monday", "drink": "Green tea"}
    notes_write(by=Writer(ann), agent=agent, notes=notes)
    assert offered(ann, "asthma", "note") == {
        "lungs: Short of breath, uses an inhaler": "meaning",
        "errand: Collect Fostair on Monday": "likeness",
    }


def test_the_check_shows_what_a_reply_would_get_and_no_more(ann, agent, talk):
    talk("My blood sugar was high again after lunch.")
    profile_save(by=Writer(ann), agent=agent, fields={"health": "糖尿病", "city": "Leeds"})
    profile_save(by=Writer(ann), agent=None, fields={"illness": "diabetes"})  # shared with no agent
    run_jobs()
    sent = [match.text for match in subjects.still_sent(ann, Topic.parse("my diabetes"))]
    assert {"My blood sugar was high again after lunch.", "health: 糖尿病"} <= set(sent)
    assert not {"city: Leeds", "illness: diabetes"} & set(sent)

    ann.memory_enabled = False
    ann.save()
    assert [match.text for match in subjects.still_sent(ann, Topic.parse("my diabetes"))] == sent


def test_the_benchmark_searches_and_leaves_nobody_behind(transactional_db, capsys):
    call_command("benchmark_forgetting", turns=60, queries=1)
    assert "2-word subjects: median" in capsys.readouterr().out and not User.objects.exists()
