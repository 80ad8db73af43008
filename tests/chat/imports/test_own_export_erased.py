"""Erasing what an export brought, undoing its import, and what stays away when it is imported again."""

import pytest

from chat.conversations.attachments import ATTACHMENT
from chat.conversations.folders import folder_create, folder_rename, folders_of
from chat.forgetting.erasing import scope_of_items
from chat.imports.undoing import undo_preview
from chat.models import Attachment, Conversation, Membership, Message, Summary
from identities.agents.choices import meet
from identities.agents.files import file_delete, file_write
from identities.agents.services import agent_create, agent_delete, agent_update
from identities.models import Agent, ProfileTemplate
from identities.profiles.services import profile_save
from memory.blocks import block_append, block_of
from memory.facts.services import fact_add, fact_correct
from memory.models import Event, Fact, Insight
from memory.notes import notes_of, notes_write
from multimind.accounts.keys import key_create, key_use
from multimind.outbound.standins.words import rows_for, word_erase, word_set
from multimind.privacy.erasure import erase
from multimind.privacy.models import Level
from multimind.privacy.scopes import TURN, Scope
from multimind.privacy.topics import Topic, matches
from multimind.versions.models import Entry
from multimind.versions.writing import Value, Writer, lock, revise
from tests.chat.imports.exports import export_of, talk
from tests.multimind.privacy.traces import tables_with


def test_a_summary_does_not_bring_back_a_turn_erased_here(upload, ann, bo, pip):
    upload(export_of(ann), user=bo)
    erase(Scope(bo, items={TURN: [Message.objects.get(user=bo, content="Noted.").source_id]}))
    _later, reply = talk(ann, conversation := Conversation.objects.for_user(ann).get(), "Later", "So it is.")
    Summary.objects.create(conversation=conversation, through=reply, text="They still have a dog.")
    assert upload(export_of(ann), user=bo).created["messages"] == 2
    assert not Summary.objects.filter(through__user=bo).exists()


def test_what_came_from_a_turn_still_goes_with_it(upload, ann, bo, pip):
    upload(export_of(ann), user=bo)
    moved = Agent.objects.get(owner=bo)
    erase(Scope(bo, items={TURN: [Message.objects.get(user=bo, content="Noted.").source_id]}))
    assert notes_of(bo, moved).fields == {} and block_of("human", user=bo, agent=moved).current.text == ""
    assert [insight.user for insight in Insight.objects.all()] == [ann]
    assert notes_of(ann, pip).fields == {"dog": "Rex"}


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


def test_undo_takes_it_all_away_again(upload, undo, ann, bo, pip):
    run = upload(export_of(ann), user=bo)
    undo(run)
    for model in (Message, Entry, Insight, Event, Membership):
        assert not model.objects.filter(user=bo).exists()
    assert upload(export_of(ann), user=bo).created == run.created
