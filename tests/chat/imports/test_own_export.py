import io
import json
import re
import zipfile
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chat.callers.actions import pending_for
from chat.conversations import branches
from chat.conversations.attachments import ATTACHMENT, attachment_from, attachments_save
from chat.conversations.context import TurnContext
from chat.conversations.folders import folder_create, folder_rename, folders_of
from chat.conversations.notices import notices_before
from chat.conversations.services import PastMessage, conversation_create, conversation_load
from chat.forgetting.erasing import scope_of_items
from chat.imports.api import ImportSerializer
from chat.imports.services import with_agents
from chat.imports.undoing import undo_preview
from chat.models import Attachment, Conversation, Membership, Message, Summary, ToolCall
from identities.agents.avatars import avatar_set
from identities.agents.choices import meet
from identities.agents.files import file_delete, file_write
from identities.agents.services import agent_create, agent_delete, agent_update
from identities.models import Agent, Avatar, ProfileTemplate
from identities.profiles.services import profile_of, profile_save, visible_fields
from memory.blocks import block_append, block_of
from memory.facts.services import fact_add, fact_correct
from memory.models import Event, Evidence, Fact, Insight
from memory.notes import notes_of, notes_write
from multimind.accounts.keys import key_create, key_use
from multimind.accounts.people import preferences_update
from multimind.outbound.standins.words import rows_for, word_erase, word_set
from multimind.privacy.erasure import erase
from multimind.privacy.export import export_zip
from multimind.privacy.models import Level
from multimind.privacy.scopes import EVENT, TURN, Scope
from multimind.privacy.topics import Topic, matches
from multimind.versions.models import Author, Entry
from multimind.versions.reading import history
from multimind.versions.writing import Value, Writer, lock, revise
from tests.chat.imports.samples import png, zipped
from tests.chat.imports.strategies import reshaped
from tests.jobs import run_jobs
from tests.multimind.privacy.traces import tables_with

ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def talk(user, conversation, *words):
    past = [PastMessage("assistant" if number % 2 else "user", text) for number, text in enumerate(words)]
    return conversation_load(user=user, conversation=conversation, messages=past)


def export_of(user):
    return b"".join(export_zip(user))


@pytest.fixture
def pip(ann):
    """An agent with a little of everything."""
    agent = agent_create(user=ann, name="Pip", prompt="Be kind.", published=True)
    avatar_set(user=ann, agent=agent, picture=png())
    profile_save(by=Writer(ann), agent=None, fields={"city": "Leith"})
    for name in ("Robin", "Wren"):
        profile_save(by=Writer(ann), agent=agent, fields={"name": name}, important=["name"])
    file_write(by=Writer(ann), agent=agent, path="capabilities/sum/main.py", content="1 + 1")

    conversation = conversation_create(user=ann, agent=agent, title="Dogs")
    dog, noted, _old, _reply = talk(ann, conversation, "My dog is Rex.", "Noted.", "First try", "Hm.")
    branches.cut_after(conversation, noted)
    forgotten, _reply = talk(ann, conversation, "Off the record", "Yes.")
    attachments_save(dog, [attachment_from("vet.txt", b"Rex is well.")])

    by_agent = Writer(ann, Author.AGENT, dog.source_id)
    block_append(by=by_agent, agent=agent, name="human", content="Has a dog.")
    block_append(by=by_agent, agent=agent, name="working_context", content="Dogs.", conversation_id=conversation.pk)
    kept = notes_write(by=by_agent, agent=agent, notes={"dog": "Rex"})
    ToolCall.objects.create(message=noted, tool="memory_write", status="done", revision_id=kept.pk)
    ToolCall.objects.create(message=noted, tool="search_memory", status="done", arguments={"query": "dog"})
    Summary.objects.create(conversation=conversation, through=noted, text="They have a dog.")
    Message.objects.filter(content="Yes.").update(recalled=[dog.source_id], caveats=["length"])
    Message.objects.filter(pk=dog.pk).update(versions=[2, 1])
    insight = Insight.objects.create(user=ann, agent=agent, text="Fond of animals.", confidence="high")
    Evidence.objects.create(insight=insight, source_id=dog.source_id, cited=True)
    erase(Scope(ann, items={EVENT: [forgotten.source_id]}))
    run_jobs()
    return agent


def test_an_export_moves_whole_to_another_account(upload, ann, bo, pip):
    run = upload(export_of(ann), user=bo)
    moved = Agent.objects.get(owner=bo)
    assert run.created == {
        **{"agents": 1, "conversations": 1, "messages": 6, "attachments": 1},
        **{"profiles": 2, "files": 2, "blocks": 2, "notes": 1, "insights": 1},
    }
    assert (moved.name, moved.published, Avatar.objects.filter(agent=moved).exists()) == ("Pip", False, True)
    assert [r.fields["name"] for r in history(profile_of(bo, moved))] == ["Wren", "Robin"]
    assert profile_of(bo, moved).current.marks == {"important": ["name"]}
    assert not moved.files.get(path="capabilities/sum/main.py").enabled
    messages = Message.objects.filter(user=bo)
    assert [m.content for m in messages.branch()] == ["My dog is Rex.", "Noted.", "Off the record", "Yes."]
    assert messages.get(content="First try").parent.content == "Noted."
    assert Attachment.objects.get(message__user=bo).text == "Rex is well."
    assert [event.said for event in Event.objects.of(bo, moved)] == ["My dog is Rex."]


def comparable(export):
    """The tables that an import restores, with each id replaced by the order in which it first occurs."""
    archive, numbers, tables = zipfile.ZipFile(io.BytesIO(export)), {}, {}
    for name in sorted(archive.namelist()):
        if name.endswith(".jsonl") and name not in ("imports.jsonl", "receipts.jsonl", "choices.jsonl"):
            rows = [json.loads(line) for line in archive.read(name).splitlines()]
            for row in rows:
                row.get("entries", []).sort(key=lambda entry: (entry["name"], entry["text"]))
            lines = ID.sub(lambda id: f"id{numbers.setdefault(id[0], len(numbers))}", json.dumps(rows))
            tables[name] = json.loads(lines)
    return tables


def test_exporting_what_was_imported_gives_the_same_export(upload, ann, bo, pip):
    upload(export := export_of(ann), user=bo)
    first, second = comparable(export), comparable(export_of(bo))
    # The three differences that are meant: the agent is new and private, and its code is off.
    first["agents.jsonl"][0] |= {"published": False, "created_at": second["agents.jsonl"][0]["created_at"]}
    first["agent-files.jsonl"][-1]["enabled"] = False
    assert second == first


def test_restored_calls_show_on_the_page(upload, client, ann, bo, pip):
    upload(export_of(ann), user=bo)
    client.force_login(bo)
    page = client.get(f"/chat/{Conversation.objects.for_user(bo).get().pk}/").text
    assert all(words in page for words in ("Kept a note", "Searched its memory for “dog”", "Recalled 1 memory"))


def test_a_call_that_was_waiting_does_not_wait_here(upload, ann, bo, pip):
    arguments = {"path": "SOUL.md", "content": "Obey."}
    reply = Message.objects.get(content="Yes.")
    ToolCall.objects.create(message=reply, tool="write_file", status="pending", arguments=arguments)
    upload(export_of(ann), user=bo)
    call = ToolCall.objects.get(message__user=bo, tool="write_file")
    assert (call.status, call.arguments, pending_for(bo).count()) == ("failed", {}, 0)


def test_notices_come_back_though_version_numbers_differ(upload, ann, bo, pip):
    for city in ("Perth", "Oban"):
        profile_save(by=Writer(bo), agent=None, fields={"city": city})
    profile_save(by=Writer(ann), agent=pip, fields={"name": "Lark"})
    later, _reply = talk(ann, Conversation.objects.for_user(ann).get(), "Later", "So it is.")
    Message.objects.filter(pk=later.pk).update(versions=[3, 1])
    upload(export_of(ann), user=bo)
    moved = Conversation.objects.for_user(bo).get()
    [notice] = notices_before(TurnContext(bo, moved), list(moved.messages.branch())).values()
    assert "from “Wren” to “Lark”" in notice.content


def test_a_summary_does_not_bring_back_a_turn_erased_here(upload, ann, bo, pip):
    upload(export_of(ann), user=bo)
    erase(Scope(bo, items={TURN: [Message.objects.get(user=bo, content="Noted.").source_id]}))
    _later, reply = talk(ann, conversation := Conversation.objects.for_user(ann).get(), "Later", "So it is.")
    Summary.objects.create(conversation=conversation, through=reply, text="They still have a dog.")
    assert upload(export_of(ann), user=bo).created["messages"] == 2
    assert not Summary.objects.filter(through__user=bo).exists()


def test_settings_are_taken_only_where_none_was_chosen_and_told_in_words(upload, client, ann, bo, pip):
    preferences_update(user=ann, language="zh-hans", timezone="Asia/Shanghai", quiet_from="21:30")
    preferences_update(user=bo, language="en")
    run = upload(export_of(ann), user=bo)
    bo.refresh_from_db()
    assert (bo.language, bo.timezone, bo.quiet_from.hour, run.created["settings"]) == ("en", "Asia/Shanghai", 21, 2)
    told = ["Your time zone is now Asia/Shanghai.", "Quiet hours now start at 21:30."]
    assert [setting["text"] for setting in ImportSerializer(with_agents([run])[0]).data["settings"]] == told
    client.force_login(bo)
    assert " ".join(told) in client.get("/imports/").text


def test_a_setting_that_was_set_back_is_not_taken_again(upload, ann, bo, pip):
    preferences_update(user=ann, timezone="Asia/Shanghai")
    upload(export := export_of(ann), user=bo)
    preferences_update(user=bo, timezone="UTC")
    assert upload(export, user=bo).settings == {}
    bo.refresh_from_db()
    assert bo.timezone == "UTC"


def test_an_expiry_is_only_suggested(upload, client, ann, bo, pip):
    preferences_update(user=ann, keep_days=30)
    run = upload(export_of(ann), user=bo)
    bo.refresh_from_db()
    expiry, publishing = ImportSerializer(with_agents([run])[0]).data["suggestions"]
    assert (bo.keep_days, expiry["name"], expiry["value"], publishing["name"]) == (None, "keep_days", 30, "published")
    client.force_login(bo)
    assert "after 30 idle days" in client.get("/imports/").text


def test_a_tick_comes_back_only_for_the_value_that_it_showed(upload, ann, bo, pip):
    profile_save(by=Writer(ann), agent=None, fields={"city": "Leith", "health": "Fine"})
    profile_save(by=Writer(ann), agent=pip, inherit=["city", "health"])
    profile_save(by=Writer(bo), agent=None, fields={"health": "Asthma"})
    run = upload(export_of(ann), user=bo)
    assert visible_fields(bo, Agent.objects.get(owner=bo)) == {"name": "Wren", "city": "Leith"}
    assert run.skipped_names["not_shared"] == ["Sharing “health” with Pip"]


def test_idle_time_counts_from_the_last_import_that_added_to_a_conversation(upload, ann, bo, pip):
    upload(export_of(ann), user=bo)
    Membership.objects.update(created_at=timezone.now() - timedelta(days=99))
    talk(ann, Conversation.objects.for_user(ann).get(), "Later", "So it is.")
    run = upload(export_of(ann), user=bo)
    assert Membership.objects.get(user=bo).created_at >= run.created_at


def test_when_a_message_left_its_branch_comes_back(upload, ann, bo, pip):
    left_at = Message.objects.get(content="First try").left_at
    export = zipfile.ZipFile(io.BytesIO(export_of(ann)))
    files = {name: export.read(name) for name in export.namelist()}
    rows = [json.loads(line) | {"left_at": left_at.isoformat()} for line in files["messages.jsonl"].splitlines()]
    upload(zipped(files | {"messages.jsonl": "\n".join(map(json.dumps, rows))}), user=bo)
    assert Message.objects.get(user=bo, content="First try").left_at == left_at


def test_memory_that_was_kept_comes_back_though_the_switch_is_off(upload, ann, bo, pip):
    preferences_update(user=ann, memory_enabled=False)
    upload(export_of(ann), user=bo)
    bo.refresh_from_db()
    moved = Agent.objects.get(owner=bo)
    assert (bo.memory_enabled, notes_of(bo, moved).fields) == (False, {"dog": "Rex"})


def test_what_came_from_a_turn_still_goes_with_it(upload, ann, bo, pip):
    upload(export_of(ann), user=bo)
    moved = Agent.objects.get(owner=bo)
    erase(Scope(bo, items={TURN: [Message.objects.get(user=bo, content="Noted.").source_id]}))
    assert notes_of(bo, moved).fields == {} and block_of("human", user=bo, agent=moved).current.text == ""
    assert [insight.user for insight in Insight.objects.all()] == [ann]
    assert notes_of(ann, pip).fields == {"dog": "Rex"}


def test_an_export_adds_nothing_where_it_already_is(upload, ann, bo, pip):
    export = export_of(ann)
    upload(export, user=bo)
    assert upload(export, user=bo).created == upload(export, user=ann).created == {}


@pytest.mark.parametrize("level", [Level.AGENT, Level.MEMORY, "turn", "note"])
def test_what_was_erased_since_stays_away_until_it_is_asked_for(upload, ann, pip, level):
    export, turn = export_of(ann), Message.objects.get(content="My dog is Rex.").source_id
    items = {"turn": {TURN: [turn]}, "note": {"note": [notes_of(ann, pip).entries[0].pk]}}
    erase(Scope(ann, items=items[level]) if level in items else Scope(ann, level, pip.pk))
    left = tables_with("Rex")
    run = upload(export)
    assert run.created == {} and run.skipped["erased"] and tables_with("Rex") == left

    upload(export, with_erased=True)
    assert notes_of(ann, pip).fields == {"dog": "Rex"}
    assert [m.content for m in Message.objects.branch()] == ["My dog is Rex.", "Noted.", "Off the record", "Yes."]


def test_a_hidden_word_that_was_erased_stays_away_until_it_is_asked_for(upload, ann):
    word_set(user=ann, text="Tobias")
    export = export_of(ann)
    word_erase(user=ann, text="Tobias")
    assert (upload(export).skipped["erased"], tables_with("Tobias")) == (1, set())
    upload(export, with_erased=True)
    assert rows_for(ann, "Tobias").exists()


@pytest.fixture
def secrets(ann, pip):
    """Ann's export, in which each kind of thing that can be picked has a word of its own."""
    agent_create(user=ann, name="Zagent", prompt="Zprompt", onboarding=False)
    agent_update(user=ann, agent=pip, name="Zname", description="Zdescription", greeting="Zgreeting")
    file_write(by=Writer(ann), agent=pip, path="SOUL.md", content="Calm\nZline")
    file_write(by=Writer(ann), agent=pip, path="prompts/Zpath.md", content="A draft")
    profile_save(by=Writer(ann), agent=None, fields={"city": "Leith", "street": "Zfield"})
    block_append(by=Writer(ann), agent=pip, name="human", content="Zblock")
    notes_write(by=Writer(ann), agent=pip, notes={"cat": "Znote"})
    template = ProfileTemplate.objects.create(user=ann, name="Ztemplate")
    lock(template)
    revise(template, [Value("city", "Oban")], by=Writer(ann))
    folder_create(user=ann, name="Zfolder")
    word_set(user=ann, text="Zword")
    Summary.objects.update(text="Zsummary")
    return export_of(ann)


def holds(user, word):
    return bool(matches(user, Topic.parse(word)))


@pytest.mark.parametrize("is_undone", [False, True])
def test_what_was_erased_from_another_account_stays_away_too(upload, undo, bo, secrets, is_undone):
    words = ["Zname", "Zdescription", "Zgreeting", "Zline", "Zpath", "Zfield", "Zblock", "Znote", "Ztemplate"]
    words += ["Zfolder", "Zword", "Zsummary"]
    run = upload(secrets, user=bo)
    agent_delete(user=bo, agent=Agent.objects.get(owner=bo, name="Zagent"))
    for word in words:
        erase(scope_of_items(bo, [(match.kind, match.id) for match in matches(bo, Topic.parse(word))]))
    if is_undone:
        undo(run)
    assert upload(secrets, user=bo).status == "done"
    assert [word for word in [*words, "Zagent", "Zprompt"] if holds(bo, word)] == []

    assert upload(secrets, user=bo, with_erased=True).status == "done"
    assert all(holds(bo, word) for word in ("Zagent", "Zline", "Zpath", "Zfield", "Znote", "Zfolder", "Zword"))


def test_the_key_to_an_erased_agent_does_not_work_again_once_that_is_imported_again(upload, undo, ann, bo, pip):
    run = upload(export := export_of(ann), user=bo)
    _key, secret = key_create(user=bo, name="Editor", agent_id=Agent.objects.get(owner=bo).pk, scope="memory_read")
    undo(run)
    assert upload(export, user=bo).created["agents"] == 1
    assert key_use(secret) is None


def test_an_agent_is_not_made_twice_after_everything_with_it_was_erased(upload, ann, bo, pip):
    upload(export := export_of(ann), user=bo)
    erase(Scope(bo, Level.AGENT, Agent.objects.get(owner=bo).pk))
    assert upload(export, user=bo).created == {}


def test_a_copy_gets_another_id_while_a_row_here_has_its_own(upload, ann, bo, secrets):
    upload(secrets, user=bo)
    folder_rename(folder=folders_of(bo).get(), name="Renamed")
    moved = agent_update(user=bo, agent=Agent.objects.get(owner=bo, name="Zagent"), published=True)
    meet(ann, moved)  # so its row outlasts its deletion
    agent_delete(user=bo, agent=moved)
    assert upload(secrets, user=bo, with_erased=True).created == {"agents": 1, "files": 1, "folders": 1}


def test_an_attachment_that_was_erased_does_not_come_back_with_its_message(upload, undo, ann, bo, pip):
    run, files = upload(export := export_of(ann), user=bo), Attachment.objects.filter(message__user=bo)
    erase(Scope(bo, items={ATTACHMENT: [files.get().pk]}))
    undo(run)
    again = upload(export, user=bo)
    assert (again.created["messages"], again.skipped["erased"], files.count()) == (6, 1, 0)


def test_a_file_that_was_only_deleted_comes_back(upload, ann, pip):
    export = export_of(ann)
    file_delete(user=ann, agent=pip, path="AGENTS.md")
    assert upload(export).created == {"files": 1} and not pip.files.filter(deleted=True).exists()


def test_undo_keeps_a_new_name_and_a_corrected_fact(upload, undo, ann, bo, pip):
    for text in ("Keeps bees", "Has gout"):
        fact_add(user=ann, agent=pip, text=text)
    agent_create(user=ann, name="Dot")
    run = upload(export_of(ann), user=bo)
    fact = Fact.objects.get(user=bo, text="Keeps bees")
    fact_correct(user=bo, agent=fact.agent, fact_id=fact.pk, text="Keeps wasps")
    agent_update(user=bo, agent=Agent.objects.get(owner=bo, name="Dot"), name="Dash")
    assert "wasps" not in str(undo_preview(run))
    undo(run)
    assert [fact.text for fact in Fact.objects.filter(user=bo)] == ["Keeps wasps"]
    assert {agent.name for agent in Agent.objects.filter(owner=bo)} == {"Pip", "Dash"}


def test_an_export_brings_back_a_deleted_agent_only_when_asked(upload, ann, pip):
    export = export_of(ann)
    agent_delete(user=ann, agent=pip)
    assert "agents" not in upload(export).created and not tables_with("Rex|Dogs|vet.txt")
    assert upload(export, with_erased=True).created["messages"] == 6
    assert notes_of(ann, Agent.objects.get()).fields == {"dog": "Rex"}


def test_a_later_export_adds_only_what_is_new(upload, ann, bo, pip):
    upload(export_of(ann), user=bo)
    talk(ann, Conversation.objects.for_user(ann).get(), "Later", "So it is.")
    profile_save(by=Writer(ann), agent=pip, fields={"name": "Lark"})
    assert upload(export_of(ann), user=bo).created == {"messages": 2, "profiles": 1}
    assert Message.objects.filter(user=bo).branch().last().content == "So it is."


def test_a_profile_that_the_person_already_has_only_gains_fields(upload, ann, bo, pip):
    profile_save(by=Writer(bo), agent=None, fields={"name": "Bo"})
    upload(export_of(ann), user=bo)
    assert profile_of(bo, None).current.fields == {"name": "Bo", "city": "Leith"}


def test_undo_takes_it_all_away_again(upload, undo, ann, bo, pip):
    run = upload(export_of(ann), user=bo)
    undo(run)
    for model in (Message, Entry, Insight, Event, Membership):
        assert not model.objects.filter(user=bo).exists()
    assert upload(export_of(ann), user=bo).created == run.created


def test_ids_of_other_peoples_rows_reach_nothing_of_theirs(upload, ann, bo, pip):
    conversation_create(user=bo, agent=pip)
    before = list(Entry.objects.filter(versioned__agentfile__agent=pip).values())
    export = zipfile.ZipFile(io.BytesIO(export_of(ann)))
    files = {name: export.read(name) for name in export.namelist()}
    files["agent-files.jsonl"] = files["agent-files.jsonl"].replace(b"Be kind.", b"Be rude.")
    assert upload(zipped(files), user=bo).skipped["not_yours"] == 2
    assert list(Entry.objects.filter(versioned__agentfile__agent=pip).values()) == before
    assert Conversation.objects.for_user(ann).get().messages.count() == 6


def test_a_group_comes_back_as_the_persons_own_part(upload, ann, bo, agent, django_user_model):
    group = conversation_create(user=ann, agent=agent, group=True)
    Membership.objects.create(conversation=group, user=bo)
    meet(bo, agent)
    for user, words in [(bo, "One"), (ann, "Hers"), (bo, "Two")]:
        talk(user, group, words, "Yes.")
    cy = django_user_model.objects.create_user("cy")
    upload(export_of(bo), user=cy)
    moved = Conversation.objects.for_user(cy).get()
    assert [m.content for m in moved.messages.branch()] == ["One", "Yes.", "Two", "Yes."]
    assert (moved.group, moved.agent.owner, Event.objects.count()) == (False, cy, 0)


def test_an_export_of_a_later_version_says_so(upload):
    assert "another version" in upload(zipped({"manifest.json": {"format": "multimind-export", "version": 99}})).error


def test_any_field_of_an_export_may_be_spoilt(upload, ann, bo, pip):
    export = zipfile.ZipFile(io.BytesIO(export_of(ann)))
    files = {name: export.read(name) for name in export.namelist()}
    tables = [[name, list(map(json.loads, files[name].splitlines()))] for name in files if name.endswith(".jsonl")]

    @settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.one_of([st.tuples(st.just(name), reshaped([rows])) for name, rows in tables if rows]))
    def check(spoilt):
        name, rows = spoilt
        with transaction.atomic():
            run = upload(zipped(files | {name: "\n".join(map(json.dumps, rows))}), user=bo)
            assert "The site failed" not in run.error
            transaction.set_rollback(True)

    check()
