import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404
from django.utils import translation

from identities.agents import files, paths
from identities.agents.files import (
    draft_promote,
    file_at,
    file_delete,
    file_history,
    file_restore,
    file_start,
    file_write,
)
from identities.agents.services import agent_create
from identities.budget import files_cost
from multimind.errors import Conflict
from multimind.versions.writing import Writer
from tests.identities.steps import forget, publish, turn


def listed(agent):
    return [file.path for file in files.files_of(agent)]


@pytest.mark.parametrize(
    "path",
    ["skills/写作.md", "skills/pdf/SKILL.md", "skills/pdf/notes/a.txt", "prompts/a b.md", "capabilities/x/main.py"],
)
def test_paths_inside_the_agent_are_allowed(path):
    assert paths.checked(path) == path


@pytest.mark.parametrize(
    "path",
    [
        *("", "../SOUL.md", "/SOUL.md", "skills/../x.md", "skills\\x.md", "skills//x.md", "skills/.x.md", "notes.md"),
        *("skills/x\n.md", "prompts/a/b.md", "capabilities/main.py", "skills/a\x00.md", f"skills/{'a' * 200}.md"),
    ],
)
def test_other_paths_are_refused(path):
    with pytest.raises(ValidationError, match="not a path inside this agent"):
        paths.checked(path)


@pytest.mark.parametrize("content", ["x" * (files.MAX_CHARACTERS + 1), "\n" * (files.MAX_LINES + 1)], ids=len)
def test_a_file_past_its_limit_keeps_its_old_content(me, agent, content):
    file_write(by=me, agent=agent, path="soul.MD", content="Kind.")
    with pytest.raises(ValidationError, match="at most"):
        file_write(by=me, agent=agent, path="SOUL.md", content=content)
    assert file_at(agent, "SOUL.md").current.text == "Kind."


def test_a_full_agent_takes_edits_but_no_more_files(me, agent, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 1)
    for content in ("one", "two"):
        file_write(by=me, agent=agent, path="SOUL.md", content=content)
    with pytest.raises(ValidationError, match="at most 1 files"):
        file_write(by=me, agent=agent, path="AGENTS.md", content="x")


def test_a_deleted_file_keeps_its_history_and_can_be_restored(ann, me, agent):
    for content in ("\none\n", "two"):
        file_write(by=me, agent=agent, path="SOUL.md", content=content)
    file_delete(user=ann, agent=agent, path="SOUL.md")
    with pytest.raises(Http404):
        file_at(agent, "SOUL.md")
    file_restore(user=ann, agent=agent, path="SOUL.md", number=1)
    assert [revision.text for revision in file_history(ann, agent, "SOUL.md")] == ["\none\n", "two", "\none\n"]
    assert listed(agent) == ["SOUL.md"]


def test_guests_neither_write_nor_see_history(bo, me, agent):
    publish(agent)
    file_write(by=me, agent=agent, path="SOUL.md", content="Kind.")
    with pytest.raises(PermissionDenied):
        file_write(by=Writer(bo), agent=agent, path="SOUL.md", content="Rude.")
    with pytest.raises(PermissionDenied):
        file_history(bo, agent, "SOUL.md")


def test_onboarding_ends_when_the_agent_has_a_name(ann):
    agent = agent_create(user=ann, name="New")
    file_write(by=turn(ann, agent), agent=agent, path="IDENTITY.md", content="- **Name:** _(tbd)_\n- **Style:** dry")
    assert listed(agent) == ["AGENTS.md", "BOOTSTRAP.md", "IDENTITY.md", "SOUL.md"]
    file_write(by=turn(ann, agent), agent=agent, path="IDENTITY.md", content="- **名称：** 小墨\n- **Emoji:** 🦑 squid")
    agent.refresh_from_db()
    assert (agent.name, agent.emoji) == ("小墨", "🦑") and "BOOTSTRAP.md" not in listed(agent)


def test_a_promoted_draft_still_goes_with_its_turn(ann, me, agent):
    file_write(by=(wrote := turn(ann, agent)), agent=agent, path="prompts/tea.md", content="Ann takes milk.")
    assert draft_promote(by=me, agent=agent, name="tea").current.text == "Ann takes milk."
    assert listed(agent) == ["skills/tea.md"]
    forget(wrote)
    assert listed(agent) == []


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_every_kind_of_file_has_a_template(ann, agent, language):
    with translation.override(language):
        started = [file_start(user=ann, agent=agent, kind=kind, name="x") for kind in files.ALL_KINDS]
    assert all(file.current.text for file in started) and len(listed(agent)) == len(started) + 1


def test_a_template_never_replaces_a_file(ann, me, agent):
    file_write(by=me, agent=agent, path="capabilities/x/main.py", content="mine")
    with pytest.raises(Conflict, match=r"main\.py"):
        file_start(user=ann, agent=agent, kind="capability", name="x")
    assert listed(agent) == ["capabilities/x/main.py"]


def test_only_sent_files_count_towards_their_share(ann, me, agent):
    for path, size in [("AGENTS.md", 10), ("skills/big.md", 50_000), ("skills/small.md", 10), ("prompts/a.md", 50_000)]:
        file_write(by=me, agent=agent, path=path, content="字" * size)
    cost = files_cost(ann, agent)
    assert (cost.tokens, cost.trimmed) == (50_020, ["skills/big.md"])
