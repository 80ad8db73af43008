"""Each setting of an imported lore entry is obeyed, or else reported and marked."""

import json

import pytest
from django.core.files.base import ContentFile

from chat.imports.readers import lore
from chat.imports.services import import_start
from identities.agents.lorebooks import Settings
from identities.lore.activation import triggered
from identities.models import Agent
from tests.jobs import run_jobs


def entry(content="Text.", **given):
    return lore.entry_of(lore.settings_of({"content": content, **given}), str.strip)


@pytest.mark.parametrize(
    ("first", "second", "called"),
    [
        ({}, {}, [0, 1]),
        ({"extensions": {"prevent_recursion": True}}, {}, [0]),
        ({"preventRecursion": True}, {}, [0]),
        ({}, {"excludeRecursion": True}, [0]),
    ],
)
def test_an_entry_can_stay_out_of_recursion(first, second, called):
    entries = [entry("Sefa sails.", keys=["crew"], **first), entry(keys=["Sefa"], **second)]
    assert triggered(Settings(recursive=True), entries, ["The crew?"]) == called


def test_use_regex_makes_patterns_of_keys_except_where_sillytavern_wrote_it():
    assert triggered(Settings(), [entry(keys=["wyrms?|drakes?"], use_regex=True)], ["A Drake!"]) == [0]
    assert entry(keys=["C++"], use_regex=True, extensions={"position": 0}).keys == ["C++"]


def test_a_russian_key_finds_its_inflections_unless_the_book_asks_for_whole_words():
    entries = [entry(keys=["дракон"]), entry(keys=["дракон"], matchWholeWords=True)]
    assert triggered(Settings(), entries, ["драконы"]) == [0]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("@@activate", {"constant": True}),
        ("@@dont_activate", {"enabled": False}),
        ("@@dont_activate\n@@activate", {"constant": True, "enabled": True}),
        ("@@scan_depth 9\n@@@dont_activate", {"scan_depth": 9, "enabled": True}),
        ("@@elsewhere 2\n@@@exclude_keys a, b", {"secondary_keys": ["a", "b"], "unused": ["@@elsewhere"]}),
    ],
)
def test_decorators(lines, expected):
    assert vars(entry(f"{lines}\n\nText.")).items() >= (expected | {"content": "Text."}).items()


def test_what_cannot_work_is_reported_on_import_and_marked_on_the_tab(api, client, ann):
    entries = [
        {"keys": ["/(?<!no )ale/"], "content": "Brown.", "extensions": {"sticky": 3}},
        {"keys": ["saga"], "comment": "Saga", "content": "word " * 200},
        {"keys": ["inn"], "content": "Shut."},
    ]
    card = {"name": "Ada", "first_mes": "Hi.", "character_book": {"token_budget": 100, "entries": entries}}
    started = import_start(user=ann, file=ContentFile(json.dumps(card).encode(), "a.json"))
    run_jobs()

    report = str(api.get(f"/api/v1/imports/{started.pk}/").data["skipped"])
    assert "lore: sticky" in report and "(?<!no )ale" in report and "Saga" in report
    agent = Agent.objects.get(name="Ada")
    [book] = api.get(f"/api/v1/agents/{agent.pk}/lore/").data["results"]
    assert list(map(len, book["warnings"])) == [2, 1, 0]
    client.force_login(ann)
    page = client.get(f"/agents/{agent.pk}/lore/").text
    assert "never matches" in page and "Never sent" in page and "no effect here: sticky" in page
