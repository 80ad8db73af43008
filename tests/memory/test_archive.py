from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib import import_module

import psycopg
import pytest
from django.db import connection

from identities.agents.choices import agent_settings_update
from memory import embedding as backlog
from memory.events import embedding
from memory.events.archive import turns_show
from memory.models import Chunk, Event, Keyword
from memory.recall.lookup import rank, recall
from multimind.database.jobs import pending_count
from multimind.privacy.erasure import erase
from multimind.privacy.models import Exclusion, Source
from multimind.privacy.scopes import TURN, Scope
from tests.fake_model import ALWAYS
from tests.jobs import run_jobs
from tests.memory import turns as memory_turns
from tests.memory.turns import conversation, remember
from tests.usage import calls


@pytest.fixture
def archive(ann, agent):
    return partial(memory_turns.archive, ann, agent)


@pytest.fixture
def provider_embeddings(model, settings):
    settings.EMBEDDING_MODEL = "provider:small"


def terms_held():
    return set(Keyword.objects.values_list("term", flat=True))


def test_archiving_again_changes_nothing(ann, agent, archive):
    turns = remember(ann, agent, "I keep bees.", "They swarmed.")
    before = list(Keyword.objects.order_by("id").values()), list(Event.objects.order_by("slot").values())
    archive(turns)
    assert (list(Keyword.objects.order_by("id").values()), list(Event.objects.order_by("slot").values())) == before
    assert pending_count(ann.pk) == 0


def test_a_regenerated_reply_replaces_the_old_one(ann, agent, archive):
    [turn] = remember(ann, agent, ("A joke, please.", "Penguin pun."))
    archive([replace(turn, replied="Walrus pun.")])
    run_jobs()
    assert Event.objects.get().replied == "Walrus pun."
    assert "walrus" in terms_held() and "penguin" not in terms_held()


def test_turns_that_are_gone_excluded_or_someone_elses_are_skipped(ann, bo, agent, archive):
    gone, excluded, kept = conversation(ann, agent, "Gone.", "Excluded.", "Kept.")
    Source.objects.filter(pk=gone.source_id).delete()
    Source.objects.filter(pk=excluded.source_id).update(exclusion=Exclusion.MEMORY)
    archive([gone, excluded, kept, *conversation(bo, agent, "Foreign.")])
    assert [event.said for event in Event.objects.all()] == ["Kept."]


def test_a_turn_said_before_memory_was_switched_off_is_stored_by_a_late_job(ann, agent, archive):
    said = conversation(ann, agent, "I keep bees.")
    agent_settings_update(user=ann, agent=agent, memory_enabled=False)
    archive(said)
    assert Event.objects.get().said == "I keep bees."


def test_a_hidden_turn_leaves_and_can_return(ann, agent, archive):
    turns = remember(ann, agent, "I keep bees.")
    turns_show(user=ann, agent=agent, shown=[], hidden=[turns[0].source_id])
    assert rank(ann, agent, "bees", limit=5) == []
    archive(turns)
    assert [event.said for event in rank(ann, agent, "bees", limit=5)] == ["I keep bees."]


@pytest.mark.parametrize("text", ["👩‍👩‍👧 %s {0} \\ \"'", " ", "x" * 5000, "，。" * 900, "NULL"])
def test_odd_text_is_archived_and_searched(ann, agent, text):
    remember(ann, agent, (text, text))
    assert rank(ann, agent, f"{text}?", limit=1)[0].said == text
    assert all(found.event.said == text for found in recall(ann, agent, text, previous=text))


def test_a_bulk_load_is_embedded_in_batches_newest_first(ann, agent, monkeypatch):
    monkeypatch.setattr(embedding, "BATCH_EVENTS", 2)
    remember(ann, agent, *(f"Old {number}." for number in range(5)), embed=False)
    backlog.backlogs_embed(ann, agent)
    assert set(Chunk.objects.values_list("event__said", flat=True)) == {"Old 3.", "Old 4."}
    run_jobs()
    assert embedding.embedding_progress(ann, agent).embedded == 5


def test_vectors_are_dropped_if_the_turn_went_while_they_were_made(ann, agent, monkeypatch):
    erased, kept = remember(ann, agent, "Erased.", "Kept.", embed=False)
    embed_texts = backlog.embed_texts

    def embed_while_erasing(*args):
        erase(Scope(ann, items={TURN: [erased.source_id]}))
        return embed_texts(*args)

    monkeypatch.setattr(backlog, "embed_texts", embed_while_erasing)
    run_jobs()
    connection.check_constraints()
    assert set(Chunk.objects.values_list("event", flat=True)) == {kept.source_id}


def test_a_new_embedder_replaces_the_vectors_while_keywords_go_on(ann, agent, model, settings):
    remember(ann, agent, "I keep bees.", "The roof leaks.")
    settings.EMBEDDING_MODEL = "provider:small"
    assert embedding.embedding_progress(ann, agent).embedded == 0
    assert recall(ann, agent, "My bees?")[0].event.said == "I keep bees."
    backlog.embedding_resume()
    run_jobs()
    assert embedding.embedding_progress(ann, agent).embedded == 2
    assert {len(chunk.vector) for chunk in Chunk.objects.all()} == {64}
    assert calls().get(user=ann, agent_id=agent.pk).model == "small"


@pytest.mark.parametrize("provider_is_local", [False, True])
def test_local_only_words_reach_no_other_provider(ann, agent, model, provider_embeddings, settings, provider_is_local):
    settings.PROVIDER_IS_LOCAL = provider_is_local
    agent_settings_update(user=ann, agent=agent, local_only=True)
    remember(ann, agent, "I keep bees.")
    backlog.embedding_resume()
    run_jobs()
    assert recall(ann, agent, "My bees?")
    assert bool(model.embedded) == provider_is_local


def test_a_failing_provider_leaves_keywords_and_is_tried_again_later(ann, agent, model, provider_embeddings):
    model.raw(b"{}", status=500, path="/embeddings", times=ALWAYS)
    remember(ann, agent, "I keep bees.")
    assert recall(ann, agent, "My bees?") and not Chunk.objects.exists()
    model.answers.clear()
    backlog.embedding_resume()
    run_jobs()
    assert Chunk.objects.exists()


@pytest.mark.parametrize(("refused", "with_vectors", "done"), [("swearing", 2, 3), ("small", 0, 0)])
def test_a_refused_text_does_not_hold_up_the_rest(ann, agent, model, provider_embeddings, refused, with_vectors, done):
    model.raw(b"{}", status=400, path="/embeddings", when=refused, times=ALWAYS)
    remember(ann, agent, "I keep bees.", "Much swearing.", "The roof leaks.")
    assert (Chunk.objects.values("event").distinct().count(), embedding.embedding_progress(ann, agent).embedded) == (
        with_vectors,
        done,
    )


def test_old_turns_gain_sentence_vectors_and_keep_the_others(ann, agent, model, provider_embeddings):
    remember(ann, agent, "I keep bees on the roof. They swarmed again in May.")
    Chunk.objects.filter(side=Chunk.Side.SENTENCE).delete()
    with connection.cursor() as cursor:
        cursor.execute(import_module("memory.migrations.0006_sentence_chunks").Migration.operations[-1].sql)
    assert recall(ann, agent, "My bees?")[0].spans["said"] == [[0, 51]]
    model.embedded.clear()
    backlog.embedding_resume()
    run_jobs()
    assert [call["input"] for call in model.embedded] == [["I keep bees on the roof.", "They swarmed again in May."]]
    assert Chunk.objects.count() == 3 and embedding.embedding_progress(ann, agent).embedded == 1


def test_no_query_is_embedded_while_there_is_nothing_to_search(ann, agent, model, provider_embeddings):
    assert recall(ann, agent, "My bees?") == []
    [turn] = remember(ann, agent, "I keep bees.", embed=False)
    assert recall(ann, agent, "My bees?") and model.embedded == []
    run_jobs()
    model.embedded.clear()
    assert recall(ann, agent, "My bees?", skip=[turn.source_id]) == [] and model.embedded == []


def test_a_recall_takes_four_statements(ann, agent, monkeypatch):
    _kept, skipped = remember(ann, agent, "I keep bees.", "The bees swarmed.")
    made, execute = [], psycopg.Cursor.execute
    monkeypatch.setattr(psycopg.Cursor, "execute", lambda *args, **more: made.append(args) or execute(*args, **more))
    [found] = recall(ann, agent, "My bees?", skip=[skipped.source_id], person="Ann")
    assert (found.event.said, len(made)) == ("I keep bees.", 4)


def test_a_turn_from_the_first_day_of_the_calendar_is_archived(ann, agent):
    ann.timezone = "America/Lima"
    ann.save()
    remember(ann, agent, "Yesterday I kept bees.", at=datetime.min.replace(tzinfo=UTC))
    assert recall(ann, agent, "Bees in 2020?")
