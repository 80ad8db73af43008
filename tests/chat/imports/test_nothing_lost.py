"""What a file holds is either imported or listed as skipped."""

import json
from collections import Counter

import pytest

from chat.imports.records import BlockRecord, Skipped, SkipReason
from chat.models import Message
from identities.agents.files import file_write
from multimind.versions.models import Author
from multimind.versions.writing import Writer
from tests.chat.imports import samples
from tests.chat.imports.samples import chatgpt, json_lines, read, said, zipped
from tests.chat.imports.test_readers import files, lore, notes, skipped, words


def counted(content):
    counts = Counter()
    for record in read(content, only=Skipped):
        counts[record.reason] += record.count
    return counts


def test_a_group_chat_keeps_its_speakers_and_is_known_again(upload):
    lines = [{"name": "Wren", "is_user": True, "mes": "Who rows?"}, {"name": "Ada", "mes": "I do."}]
    upload(json_lines(*lines, {"name": "Moss", "mes": "Me too."}))
    assert [m.content for m in Message.objects.branch()] == ["Who rows?", "**Ada:** I do.", "**Moss:** Me too."]
    assert upload(json_lines(*lines)).created == {}


def test_swipes_and_hidden_messages_are_counted():
    assert counted(json_lines(*samples.TAVERN_CHAT)) == {SkipReason.HIDDEN: 1, SkipReason.OTHER_VERSION: 1}


@pytest.mark.parametrize("kind", ["text", "code"])
def test_a_canvas_is_kept_with_its_edits(kind):
    def call(tool, **given):
        body = {"parts": [json.dumps(given)]} if kind == "text" else {"text": json.dumps(given)}
        return said("assistant", recipient=f"canmore.{tool}_textdoc") | {"content": {"content_type": kind, **body}}

    export = chatgpt(
        "Write it.",
        call("create", name="Toast", type="document", content="To Jo."),
        call("update", updates=[{"pattern": ".*", "replacement": "To Jo and Sam."}]),
        call("update", updates=[{"pattern": "(a+)+$", "replacement": "and Kit"}]),
        call("comment", comments=[{"pattern": "Jo", "comment": "Say more."}]),
        call("create", name="sum", type="code/python", content="1 + 1"),
    )
    toast = [f"**Toast**\n\n{text}" for text in ("To Jo.", "To Jo and Sam.", "… and Kit …", "Say more.")]
    assert words(export) == [["Write it.", *toast, "**sum**\n\n```python\n1 + 1\n```"]]


def test_a_canvas_that_was_cut_off_keeps_what_there_is():
    cut_off = '{"name": "Toast", "content": "To J'
    assert words(chatgpt(said("assistant", cut_off, recipient="canmore.create_textdoc"))) == [[cut_off]]


def test_what_chatgpt_did_not_show_is_counted():
    export = chatgpt(said("user", "Look.", metadata={"attachments": [{"name": "a.pdf"}]}), said("tool", "Out."), "b")
    export["mapping"]["old"] = {"parent": "m0", "message": said("assistant", "An older reply.")}
    assert counted(export) == {SkipReason.MEDIA: 1, SkipReason.WORKINGS: 1, SkipReason.OTHER_VERSION: 1}


def test_a_claude_artifact_is_kept_with_its_edits():
    calls = [
        {"id": "a", "command": "create", "title": "Toast", "type": "text/markdown", "content": "To Jo."},
        {"id": "a", "command": "update", "old_str": "Jo", "new_str": "Sam"},
    ]
    blocks = [{"type": "tool_use", "name": "artifacts", "input": call} for call in calls]
    export = {"chat_messages": [{"sender": "assistant", "content": [{"type": "text", "text": "Here."}, *blocks]}]}
    assert words(export) == [["Here.\n\n**Toast**\n\nTo Jo.\n\n**Toast**\n\n… Sam …"]]


def test_open_webuis_reasoning_and_other_answers_are_counted():
    assert counted(samples.OPEN_WEBUI).keys() == {SkipReason.WORKINGS, SkipReason.OTHER_VERSION}


@pytest.mark.parametrize(
    "export_of",
    [
        lambda roles: {"chat_messages": [{"sender": role, "text": "Hi."} for role in roles]},
        lambda roles: {"chat": {"messages": [{"role": role, "content": "Hi."} for role in roles]}},
        lambda roles: [{"role": role, "content": "Hi."} for role in roles],
    ],
    ids=["claude", "open webui", "transcript"],
)
def test_a_message_in_another_role_is_listed(export_of):
    export = export_of(["user", "narrator", "tool", "assistant"])
    assert words(export) == [["Hi.", "Hi."]]
    assert read(export, only=Skipped) == [Skipped(SkipReason.UNUSED, "narrator"), Skipped(SkipReason.WORKINGS)]


@pytest.mark.parametrize(
    ("system", "instructions"),
    [
        ("<base_instructions>Use memory.</base_instructions>\nYou are a pirate.", "You are a pirate."),
        ("Be a pirate.\nYou are Letta, the latest version of X.\nBase instructions finished.", "Be a pirate."),
        ("You are Letta, a pirate. Use core_memory_append.", "You are Letta, a pirate. Use core_memory_append."),
    ],
)
def test_what_an_author_wrote_in_lettas_system_prompt_is_kept(system, instructions):
    kept = files({"name": "Sam", "core_memory": [], "system": system})
    assert kept["AGENTS.md"] == instructions and system in kept.values()


def test_lettas_labels_may_be_paths():
    labels = ["persona/voice", "system/persona", "system/human/work", "plans"]
    file = {"name": "Sam", "core_memory": [{"label": label, "value": label} for label in labels]}
    blocks = {block.name: block.content for block in read(file, only=BlockRecord)}
    assert blocks == {"persona": "persona/voice\n\nsystem/persona", "human": "system/human/work"}
    assert notes(file) == [("", "plans", "plans")]


def test_lettas_skills_are_imported_or_reported():
    tea = {"name": "tea", "files": {"SKILL.md": "泡茶。", "references/kinds.md": "Green.", "scripts/a.py": "1"}}
    file = {"agents": [{"name": "Sam"}], "skills": [tea, {"name": "pdf", "source_url": "letta:pdf"}]}
    assert files(file) == {"skills/tea/SKILL.md": "泡茶。", "skills/tea/references/kinds.md": "Green."}
    assert counted(file) == {SkipReason.SCRIPT: 1, SkipReason.EMPTY: 1}


@pytest.mark.parametrize(
    ("written", "kept", "reported"),
    [
        ("{{ User }} meets {{charIfNotGroup}}.{{newline}}Hi{{trim}}", "{{user}} meets {{char}}.\nHi", []),
        ("A{{// for {{user}} only}}{{setvar::mood::1}}", "A", ["{{//}}", "{{setvar}}"]),
        ("{{random:red\\, dark,blue}} {{pick::{{user}}::b}}", "red, dark {{user}}", ["{{pick}}", "{{random}}"]),
        ("{{random::{{reverse:ba}}::c}}", "ab", ["{{random}}"]),
        ("It is {{time}}.", "It is {{time}}.", ["{{time}}"]),
    ],
)
def test_a_cards_macros_are_resolved_or_reported(written, kept, reported):
    card = {"name": "Ada", "description": written, "first_mes": written}
    assert files(card)["AGENTS.md"] == read(card)[0].greeting == kept
    assert skipped(card) == {(SkipReason.MACRO, name) for name in reported}


def test_a_cards_lore_note_and_extensions_are_kept_or_reported():
    off = {"keys": ["b"], "content": "Off.", "enabled": False}
    book = {"entries": [{"keys": ["a"], "content": "{{char}} owes {{user}}."}, off]}
    extensions = {"depth_prompt": {"prompt": "Whisper."}, "regex_scripts": [{}], "talkativeness": "0.5"}
    card = {"name": "Ada", "scenario": "", "character_book": book, "extensions": extensions}
    assert files(card)["POSTSCRIPT.md"] == "Whisper."
    assert lore(card) == [(["a"], "{{char}} owes {{user}}."), (["b"], "Off.")]
    assert skipped(card) == {(SkipReason.SETTINGS, "regex_scripts")}


def test_a_skill_in_a_single_file_gets_a_folder():
    assert "skills/fix/SKILL.md" in files(zipped({"a/AGENTS.md": "Build.", "a/skills/fix.md": "Fix."}))


def test_a_skill_that_is_here_as_a_single_file_is_not_added_again(upload, ann, agent):
    file_write(by=Writer(ann, Author.IMPORT), agent=agent, path="skills/fix.md", content="Fix.")
    assert upload(zipped({"fix/SKILL.md": "Fix."}), agent=agent).created == {}
