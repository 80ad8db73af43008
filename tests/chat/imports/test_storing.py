import json
from datetime import UTC, datetime
from itertools import permutations

import pytest
from django.core.files.base import ContentFile
from django.db import OperationalError, connection, transaction
from hypothesis import HealthCheck, given, settings

from chat.conversations.services import PastMessage, conversation_load, conversations_delete
from chat.forgetting.words import search
from chat.imports import running, uploads
from chat.imports.models import Addition, Import, Piece
from chat.imports.records import Skipped, SkipReason
from chat.imports.services import import_start, import_undo
from chat.models import Conversation, Membership, Message
from identities.agents.files import file_at, file_write
from identities.agents.services import agent_create, agent_delete
from identities.models import Agent, ProfileTemplate
from identities.profiles.services import profile_of, profile_save
from memory.blocks import block_of
from memory.models import Event
from memory.notes import notes_of, notes_write
from multimind.privacy.erasure import erase
from multimind.privacy.models import Level, Source
from multimind.privacy.scopes import TURN, Scope
from multimind.privacy.topics import Topic
from multimind.versions.models import Entry
from multimind.versions.writing import Writer
from tests.chat.imports import samples
from tests.chat.imports.samples import as_bytes, chat, chatgpt, json_lines, png, zipped
from tests.chat.imports.strategies import DOCUMENTS, reshaped
from tests.jobs import run_jobs

EVERY_FORMAT = {
    "chatgpt": samples.CHATGPT,
    "claude": zipped(
        {
            "conversations.json": samples.CLAUDE,
            "projects.json": samples.CLAUDE_PROJECTS,
            "memories.json": samples.CLAUDE_MEMORIES,
        }
    ),
    "open_webui": samples.OPEN_WEBUI,
    "card": png(chara=samples.CARD),
    "tavern": json_lines(*samples.TAVERN_CHAT),
    "personas": samples.PERSONAS | {"default_persona": "wren.png"},
    "letta": samples.LETTA,
    "workspace": zipped(samples.WORKSPACE),
    "no_ids": chat("Hello", "Hi"),
    "identities": {"Ada": {"name": "Jo"}},
}
every_format = pytest.mark.parametrize("content", EVERY_FORMAT.values(), ids=EVERY_FORMAT)


def stored():
    return [model.objects.count() for model in (Agent, Conversation, Message, Source, Event, Entry, ProfileTemplate)]


def said():
    return [[m.content for m in c.messages.branch()] for c in Conversation.objects.order_by("created_at")]


def test_history_keeps_its_dates_and_becomes_memory(upload, ann):
    run = upload(samples.CHATGPT)
    assert (run.status, run.format) == ("done", "chatgpt")
    assert run.created == {"agents": 1, "conversations": 1, "messages": 2, "notes": 1, "profiles": 1, "files": 1}
    [event] = Event.objects.of(ann, Agent.objects.get(name="ChatGPT"))
    assert (event.replied, event.created_at) == ("In March.", datetime.fromtimestamp(samples.NOON + 1, UTC))
    assert not Piece.objects.exists()


@every_format
def test_importing_twice_adds_nothing(upload, content):
    assert upload(content).created
    before = stored()
    again = upload(content)
    assert (again.created, stored()) == ({}, before)
    assert again.skipped["already"]


@every_format
def test_undo_leaves_nothing_and_allows_the_import_again(upload, undo, content):
    before, run = stored(), upload(content)
    undo(run)
    assert (run.status, stored(), Addition.objects.count()) == ("undone", before, 0)
    assert upload(content).created == run.created


@pytest.mark.parametrize("file", [lambda *words: [chatgpt(*words)], chat], ids=["ids", "no ids"])
def test_a_later_export_adds_only_what_is_new(upload, file):
    upload(file("a", "b"))
    assert upload(file("a", "b", "c", "d")).created == {"messages": 2}
    assert upload(file("a", "b")).created == {}
    assert said() == [["a", "b", "c", "d"]]


def test_conversations_without_ids_that_only_open_alike_are_both_kept(upload):
    upload([{"messages": chat("Hi", "Hello", "Tea?")}, {"messages": chat("Hi", "Hello", "Coffee?")}])
    assert sorted(said()) == [["Hi", "Hello", "Coffee?"], ["Hi", "Hello", "Tea?"]]


def test_a_turn_erased_from_the_middle_stays_erased(upload, ann):
    file = chat("secret", "b", "c", "d")
    upload(file)
    erase(Scope(ann, items={TURN: [Message.objects.get(content="secret").source_id]}))
    assert (upload(file).created, said()) == ({}, [["c", "d"]])


def test_each_person_gets_their_own_copy(upload, bo):
    assert upload(samples.CHATGPT).created == upload(samples.CHATGPT, user=bo).created


def test_a_broken_file_adds_nothing_even_when_its_start_is_good(upload, monkeypatch):
    monkeypatch.setattr("chat.imports.jsonfiles.STREAM_ABOVE_BYTES", 0)
    before, run = stored(), upload(as_bytes([chatgpt("a"), chatgpt("b", id="c2")])[:-9])
    assert (run.status, stored(), Piece.objects.count()) == ("failed", before, 0)
    assert "stops before its end" in run.error


def test_an_upload_in_many_pieces(upload, monkeypatch):
    monkeypatch.setattr(uploads, "PIECE_BYTES", 100)
    assert upload(zipped(samples.WORKSPACE)).created["files"] == 4


def test_an_import_goes_on_after_a_crash(ann, monkeypatch):
    export = [chatgpt(f"Question {number}", id=str(number)) for number in range(5)]
    run = import_start(user=ann, file=ContentFile(as_bytes(export), "a.json"))
    store = running.record_store

    def crash_at_the_third(run, record):
        store(run, record)
        if run.position == 2:
            raise OperationalError

    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(running, "STEP_SECONDS", 0)
        patch.setattr(running, "record_store", crash_at_the_third)
        running.import_run(run)
    run.refresh_from_db()
    assert (run.status, run.position, Conversation.objects.count()) == ("pending", 2, 2)
    run_jobs()
    run.refresh_from_db()
    assert (run.created, run.skipped) == ({"agents": 1, "conversations": 5, "messages": 5}, {})


def test_what_the_person_wrote_is_never_replaced(upload, ann):
    agent = agent_create(user=ann, name="Pip", prompt="Mine.")
    profile_save(by=Writer(ann), agent=agent, fields={"background": "Mine."})
    run = upload(samples.CHATGPT, agent=agent)
    assert run.skipped_names == {"changed": ["Background", "AGENTS.md"]}
    assert file_at(agent, "AGENTS.md").current.text == profile_of(ann, agent).current.fields["background"] == "Mine."


def test_a_note_does_not_replace_another_of_its_key(upload, ann, agent):
    notes_write(by=Writer(ann), agent=agent, notes={"pet": "A cat"})
    for _time in range(2):
        upload("- **pet:** A dog", "MEMORY.md", agent=agent)
    assert notes_of(ann, agent).fields == {"pet": "A cat", "pet (2)": "A dog"}


def test_someone_elses_agent_takes_the_history_but_no_files(upload, bo, agent):
    Agent.objects.update(published=True)
    run = upload(samples.CHATGPT, user=bo, agent=agent)
    assert (run.created["conversations"], run.skipped["not_yours"], agent.files.count()) == (1, 1, 0)


def test_a_strangers_agent_of_the_same_name_gets_no_profile(upload, bo, agent):
    Agent.objects.update(published=True)
    upload({"Pip": {"name": "Bo"}}, user=bo)
    assert profile_of(bo, agent).current.fields == {}
    assert profile_of(bo, Agent.objects.get(owner=bo)).current.fields == {"name": "Bo"}


def test_with_memory_off_history_is_kept_out_of_memory(upload, ann):
    ann.memory_enabled = False
    ann.save()
    run = upload(samples.CHATGPT)
    assert (run.created["messages"], run.skipped["memory_off"], Event.objects.count()) == (2, 1, 0)


def test_what_exceeds_a_block_becomes_a_note(upload, ann):
    lines = [f"Fact number {number}." for number in range(200)]
    upload({"name": "Sam", "core_memory": [{"label": "human", "value": "\n".join(lines)}]})
    agent = Agent.objects.get()
    block, note = block_of("human", user=ann, agent=agent).current.text, notes_of(ann, agent).fields["human"]
    assert f"{block}\n{note}".split("\n") == lines


def test_a_file_beyond_the_limits_is_reported_and_capabilities_arrive_off(upload):
    run = upload(zipped({"a/AGENTS.md": "x" * 100_001, "a/capabilities/sum/main.py": "1 + 1"}))
    assert "AGENTS.md: A file holds at most" in run.skipped_names["refused"][0]
    assert [(file.path, file.enabled) for file in Agent.objects.get().files.all()] == [
        ("capabilities/sum/main.py", False)
    ]


def test_undo_keeps_what_was_said_and_written_since(upload, undo, ann):
    run = upload([*samples.CHATGPT, chatgpt("Other", id="c2")])
    agent, conversation = Agent.objects.get(), Message.objects.get(content="In March.").conversation
    conversation_load(user=ann, conversation=conversation, messages=[PastMessage("user", "Since then")])
    file_write(by=Writer(ann), agent=agent, path="SOUL.md", content="Mine.")
    undo(run)
    assert said() == [["Since then"]]
    assert list(Entry.objects.values_list("text", flat=True)) == ["Mine."]


def test_undo_brings_back_the_profile_that_was_replaced(upload, undo, ann, agent):
    profile_save(by=Writer(ann), agent=agent, fields={"name": "Ann", "age": 30})
    run = upload({"pip": {"name": "李四", "age": 30}})
    assert profile_of(ann, agent).current.fields == {"name": "李四", "age": "30"}
    undo(run)
    assert profile_of(ann, agent).current.fields == {"name": "Ann", "age": "30"}
    assert not Entry.objects.filter(text="李四").exists()


def test_undoing_a_later_export_keeps_the_earlier(upload, undo):
    upload([chatgpt("a", "b")])
    undo(upload([chatgpt("a", "b", "c", "d")]))
    assert said() == [["a", "b"]]


def three_exports():
    saved = [samples.said("assistant", f"Keeps {animal}.", recipient="bio") for animal in ("bees", "hens")]
    return [
        samples.CHATGPT,
        [*samples.CHATGPT, chatgpt("a", saved[0], "b", id="c2")],
        [chatgpt("a", saved[0], "b", "c", saved[1], id="c2"), chatgpt("d", id="c3")],
    ]


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_undoing_imports_in_any_order_leaves_nothing(upload, undo, order):
    before, runs = stored(), [upload(export) for export in three_exports()]
    for number in order:
        assert Agent.objects.count() == 1
        undo(runs[number])
    assert (stored(), Addition.objects.count()) == (before, 0)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=str)
def test_undoing_two_imports_brings_back_what_the_first_replaced(upload, undo, ann, agent, order):
    profile_save(by=Writer(ann), agent=agent, fields={"name": "Ann"})
    runs = [upload({"Pip": {"name": name}}) for name in ("Robin", "Wren")]
    for number in order:
        undo(runs[number])
    assert profile_of(ann, agent).current.fields == {"name": "Ann"}
    assert list(Entry.objects.values_list("text", flat=True)) == ["Ann"]


def test_undo_leaves_whole_the_file_that_a_later_import_wrote(upload, undo):
    older, newer = (upload(zipped({"Ada/SOUL.md": f"Be kind.\n{more}"})) for more in ("Be brief.", "Be bold."))
    undo(older)
    assert file_at(Agent.objects.get(), "SOUL.md").current.text == "Be kind.\nBe bold."
    undo(newer)
    assert (Agent.objects.count(), Entry.objects.count()) == (0, 0)


def test_an_agent_that_outlasted_an_undo_takes_the_next_import(upload, undo, ann):
    run = upload(samples.CHATGPT)
    file_write(by=Writer(ann), agent=Agent.objects.get(), path="SOUL.md", content="Mine.")
    undo(run)
    undo(upload(samples.CHATGPT))
    assert [file.path for file in Agent.objects.get().files.all()] == ["SOUL.md"]


def test_idle_time_counts_from_the_import(upload):
    run = upload([chatgpt("a", "b")])
    assert Membership.objects.get().created_at >= run.created_at
    run = upload([chatgpt("a", "b", "c", "d")])
    assert Membership.objects.get().created_at >= run.created_at


def test_a_resumed_import_reads_nothing_while_it_holds_the_lock(ann):
    run = Import.objects.create(user=ann, position=2)
    outside, depths = len(connection.atomic_blocks), []

    def records():
        for _number in range(5):
            depths.append(len(connection.atomic_blocks))
            yield Skipped(SkipReason.UNUSED)

    running.records_store(run, records())
    run.refresh_from_db()
    assert (depths, run.status, run.skipped) == ([outside] * 5, "done", {"unused": 3})


def test_undo_stops_an_import_that_is_waiting(ann):
    run = import_start(user=ann, file=ContentFile(as_bytes(samples.CHATGPT), "a.json"))
    import_undo(user=ann, run=run)
    run_jobs()
    assert (Import.objects.get().status, Piece.objects.count(), Agent.objects.count()) == ("undone", 0, 0)


def test_an_erasure_leaves_no_name_or_key_behind(upload, ann):
    upload([chatgpt("a", title="Zanzibar")], "zanzibar.json")
    assert upload([chatgpt("a", title="Zanzibar")], "zanzibar.json").skipped_names == {"already": ["Zanzibar"]}
    assert "import_report" in {match.kind for match in search(ann, Topic.parse("zanzibar"))}
    receipt = conversations_delete(user=ann, ids=[Conversation.objects.get().pk]).receipt
    assert receipt["remaining"] == 0
    assert "zanzibar" not in str(list(Import.objects.values())).lower()
    assert [addition.kind for addition in Addition.objects.all()] == ["agent"]
    agent_delete(user=ann, agent=Agent.objects.get())
    assert not Addition.objects.exists()


@pytest.mark.parametrize("level", [Level.MEMORY, Level.ACCOUNT])
def test_a_wide_erasure_stops_a_waiting_import(ann, level):
    import_start(user=ann, file=ContentFile(as_bytes(samples.CHATGPT), "a.json"))
    assert erase(Scope(ann, level)).receipt["remaining"] == 0
    run_jobs()
    assert (Piece.objects.count(), Message.objects.count()) == (0, 0)


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(document=reshaped(DOCUMENTS))
def test_whatever_a_reader_yields_can_be_stored_once(upload, document):
    with transaction.atomic():
        first, second = (upload(json.dumps(document)) for _time in range(2))
        assert "The site failed" not in first.error
        assert second.created == {}
        transaction.set_rollback(True)


def test_what_chatgpt_saved_goes_with_the_conversation_that_it_came_from(upload, ann):
    saved = samples.said("assistant", "Keeps bees.", recipient="bio")
    upload([*samples.CHATGPT, chatgpt("My hive swarmed.", saved, id="c2", title="Bees")])
    agent = Agent.objects.get()
    assert list(notes_of(ann, agent).fields.values()) == ["Has an allotment.", "Keeps bees."]
    conversations_delete(user=ann, ids=[Conversation.objects.get(title="Garden").pk])
    assert list(notes_of(ann, agent).fields.values()) == ["Keeps bees."]
    assert not Entry.objects.filter(text__contains="allotment").exists()
