import json
import threading

import pytest
from django.db import connection

from chat.conversations import groups
from chat.conversations.services import conversation_create, conversations_delete
from chat.forgetting.erasing import scope_of_items
from chat.models import Message
from identities.agents.services import agent_create
from identities.models import Agent
from identities.profiles.services import profile_of, profile_update
from memory.blocks import block_append, block_of, block_replace, block_set
from memory.notes import notes_write
from multimind.database.locks import writing
from multimind.errors import Conflict
from multimind.privacy.erasure import erase, preview
from multimind.privacy.models import Level
from multimind.privacy.scopes import TURN, Scope
from multimind.versions.models import Author
from multimind.versions.writing import Writer
from tests.files import attached
from tests.jobs import run_jobs
from tests.multimind.privacy.traces import tables_with
from tests.usage import spend

CHAT_TABLES = {
    "chat_attachment",
    "chat_conversation",
    "chat_message",
    "chat_storedfile",
    "chat_summary",
    "chat_toolcall",
}


def turn_of(message, **options):
    return scope_of_items(message.user, [(TURN, message.source_id)], **options)


def test_a_turn_takes_everything_that_came_from_it_and_no_more(confide):
    message, _ = confide("gout"), confide("polio")
    kept = tables_with("polio")
    assert tables_with("gout") == kept > CHAT_TABLES | {"memory_keyword", "memory_insight", "documents_entry"}
    erase(turn_of(message))
    assert (tables_with("gout"), tables_with("polio")) == (set(), kept)


def test_kept_messages_leave_memory_for_good(confide, say):
    message = confide("gout")
    erase(turn_of(message, keep_messages=True))
    say("And another thing.", conversation=message.conversation)
    run_jobs(delayed=True)
    assert tables_with("gout") == CHAT_TABLES


def test_erasing_memory_keeps_chats_and_what_the_person_typed(ann, agent, confide):
    confide("gout")
    profile_update(by=Writer(ann), agent=agent, fields={"name": "Ann"})
    erase(Scope(ann, Level.MEMORY))
    assert not any(table.startswith("memory_") for table in tables_with("gout"))
    assert profile_of(ann, agent).current.fields == {"name": "Ann"}
    assert Message.objects.count() == 2


def test_erasing_one_agent_spares_other_agents_and_people(ann, bo, published, confide):
    confide("gout")
    confide("polio", agent=agent_create(user=ann, name="Dot"))
    confide("croup", user=bo)
    kept = [tables_with(word) for word in ("polio", "croup")]
    erase(Scope(ann, Level.AGENT, published.pk))
    assert [tables_with(word) for word in ("gout", "polio", "croup")] == [set(), *kept]
    assert Agent.objects.get(pk=published.pk).owner == ann


def test_an_account_goes_whole_and_its_agent_goes_with_its_last_visitor(ann, bo, published, confide):
    confide("gout")
    confide("croup", user=bo)
    kept = tables_with("croup")
    erase(Scope(ann, Level.ACCOUNT))
    assert (tables_with("gout"), tables_with("(?<![a-z])ann(?![a-z])"), tables_with("croup")) == (set(), set(), kept)
    assert tables_with(str(ann.pk)) == {"privacy_erasure"}
    erase(Scope(bo, Level.ACCOUNT))
    assert not Agent.objects.exists()


@pytest.mark.parametrize("level", Level)
def test_the_receipt_matches_the_preview_and_holds_no_text(ann, agent, confide, level):
    message = confide("gout")
    scope = turn_of(message) if level == Level.ITEMS else Scope(ann, level, agent.pk)
    promised = {plan.kind: plan.count for plan in preview(scope)}
    receipt = erase(scope).receipt
    assert receipt["counts"] == promised and promised["block_line"] == 2
    assert receipt["remaining"] == 0 and "Cloud" in receipt["beyond_reach"]["providers"]
    assert "gout" not in json.dumps(receipt)


def test_a_receipt_names_only_providers_that_can_have_seen_it(ann, confide):
    confide("gout")
    diary = agent_create(user=ann, name="Diary")
    spend(ann, diary.pk, "Home", "small")
    note = notes_write(by=Writer(ann), agent=diary, notes={"mood": "low"}).entries[0]
    assert erase(scope_of_items(ann, [("note", note.pk)])).receipt["beyond_reach"]["providers"] == ["Home"]
    unused = conversation_create(user=ann, agent=diary)
    assert conversations_delete(user=ann, ids=[unused.pk]).receipt["beyond_reach"]["providers"] == []


def test_a_receipt_lists_the_replies_that_had_recalled_it(say):
    secret, reply = say("I have gout."), say("What do I have?").children.get()
    Message.objects.filter(pk=reply.pk).update(recalled=[secret.source_id])
    assert erase(turn_of(secret)).receipt["beyond_reach"]["replies"] == [str(reply.pk)]


@pytest.fixture
def group_turns(ann, bo, agent, say):
    """A writer for a turn of Ann's and one of Bo's in a group, and the key of its working context."""
    group = conversation_create(user=ann, agent=agent, group=True)
    groups.invitation_accept(user=bo, token=groups.invitation_create(user=ann, conversation=group))
    writers = [Writer(user, Author.AGENT, say("Hi.", user=user, conversation=group).source_id) for user in (ann, bo)]
    return *writers, {"name": "working_context", "agent": agent, "conversation_id": group.pk}


def test_a_groups_line_goes_with_its_first_turn_after_another_member_had_it_reworded(ann, group_turns):
    anns, bos, key = group_turns
    block_append(by=anns, content="Ann has gout, and comes at six.", **key)
    block_replace(by=bos, old="six", new="seven", **key)
    erase(Scope(ann, Level.ACCOUNT))
    assert tables_with("gout") == set()


def test_two_members_who_wrote_the_same_line_erase_only_their_own(ann, bo, group_turns):
    anns, bos, key = group_turns
    block_append(by=anns, content="Meet at six.", **key)
    block_set(by=Writer(ann), content="", **key)
    block_append(by=bos, content="Meet at six.", **key)
    erase(Scope(ann, Level.ACCOUNT))
    assert block_of(user=bo, **key).current.text == "Meet at six."


def test_a_write_for_an_erased_turn_is_refused(ann, agent, say):
    message = say("I have gout.")
    erase(turn_of(message))
    with pytest.raises(Conflict):
        notes_write(by=Writer(ann, Author.AGENT, message.source_id), agent=agent, notes={"health": "gout"})


def test_an_erasure_waits_for_a_writer_and_takes_what_it_wrote(transactional_db, ann, agent, say):
    message = say("I have gout.")

    def erase_elsewhere():
        erase(turn_of(message))
        connection.close()

    eraser = threading.Thread(target=erase_elsewhere)
    with writing(ann.pk), connection.cursor() as cursor:
        eraser.start()
        waiting = "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        while eraser.is_alive() and not cursor.execute(waiting).rowcount:
            eraser.join(0.01)
        notes_write(by=Writer(ann, Author.AGENT, message.source_id), agent=agent, notes={"health": "gout"})
    eraser.join()
    assert tables_with("gout") == set()


def test_the_search_for_traces_reads_bytes_too(say):
    attached(say("Hello."), name="a", data=b"\xff\x00" + "痛风".encode())

    assert tables_with("痛风") == {"chat_storedfile"}
