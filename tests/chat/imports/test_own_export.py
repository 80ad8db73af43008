"""What the site's own export brings back."""

import json
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chat.callers.actions import pending_for
from chat.conversations.context import TurnContext
from chat.conversations.notices import notices_before
from chat.conversations.services import conversation_create
from chat.imports.api import ImportSerializer
from chat.imports.services import with_agents
from chat.models import Attachment, Conversation, Membership, Message, ToolCall
from identities.agents.choices import meet
from identities.models import Agent, Avatar
from identities.profiles.services import profile_of, profile_save, visible_fields
from memory.models import Event
from memory.notes import notes_of
from multimind.accounts.people import preferences_update
from multimind.versions.models import Entry
from multimind.versions.reading import history
from multimind.versions.writing import Writer
from tests.chat.imports.exports import comparable, export_of, files_of, talk
from tests.chat.imports.samples import zipped
from tests.chat.imports.strategies import reshaped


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
    files = files_of(export_of(ann))
    rows = [json.loads(line) | {"left_at": left_at.isoformat()} for line in files["messages.jsonl"].splitlines()]
    upload(zipped(files | {"messages.jsonl": "\n".join(map(json.dumps, rows))}), user=bo)
    assert Message.objects.get(user=bo, content="First try").left_at == left_at


def test_memory_that_was_kept_comes_back_though_the_switch_is_off(upload, ann, bo, pip):
    preferences_update(user=ann, memory_enabled=False)
    upload(export_of(ann), user=bo)
    bo.refresh_from_db()
    moved = Agent.objects.get(owner=bo)
    assert (bo.memory_enabled, notes_of(bo, moved).fields) == (False, {"dog": "Rex"})


def test_an_export_adds_nothing_where_it_already_is(upload, ann, bo, pip):
    export = export_of(ann)
    upload(export, user=bo)
    assert upload(export, user=bo).created == upload(export, user=ann).created == {}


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


def test_ids_of_other_peoples_rows_reach_nothing_of_theirs(upload, ann, bo, pip):
    conversation_create(user=bo, agent=pip)
    before = list(Entry.objects.filter(versioned__agentfile__agent=pip).values())
    files = files_of(export_of(ann))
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
    files = files_of(export_of(ann))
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
