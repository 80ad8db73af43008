import json

import pytest
from django.core.files.base import ContentFile

from chat.imports.downloads import card_json
from chat.imports.services import import_start
from identities.agents.lorebooks import Book, LoreEntry, Settings, parse, render
from identities.lore.activation import triggered
from identities.lore.services import book_create, books_of
from identities.models import Agent
from memory.notes import notes_write
from multimind.versions.writing import Writer
from tests.jobs import run_jobs

BOOK = Book(
    Settings(scan_depth=3, budget=500, recursive=True),
    [
        LoreEntry(title="Sky", constant=True, content="The sky is green."),
        LoreEntry(keys=["mill", "磨坊"], order=5, content="{{char}} owns it.\nGhosts live there."),
        LoreEntry(
            keys=["Inn"], secondary_keys=["day"], logic="none", scan_depth=1, case_sensitive=True, content="Shut."
        ),
        LoreEntry(keys=["mill"], enabled=False, whole_words=False, content="It burnt."),
    ],
)


@pytest.mark.parametrize(
    ("entry", "messages", "is_called"),
    [
        ({"keys": ["café"]}, ["The CAFE's shut."], True),
        ({"keys": ["cat"]}, ["A catalogue."], False),
        ({"keys": ["cat"], "whole_words": False}, ["A catalogue."], True),
        ({"keys": ["长安", "x"]}, ["我们去长安城"], True),
        ({"keys": ["Rose"]}, ["去找Rose吧"], True),
        ({"keys": ["Rose"], "case_sensitive": True}, ["a rose"], False),
        ({"keys": ["/drag(on|ons)\\b/i"]}, ["DRAGONS!"], True),
        ({"keys": ["/(a+)+$/", "/(/", " "]}, ["a" * 5000 + "! "], False),
        ({"keys": [r"/[\u4e00-\u9fa5]{2}山/"]}, ["去昆仑山"], True),
        ({"keys": [r"/\ud83d\udc09\u{1F525}[^]\p{Script=Han}/u"]}, ["🐉🔥\n龙"], True),
        ({"keys": [r"/\\u0041/"]}, ["A"], False),
        ({"keys": ["red dragon"]}, ["Red\n dragons!"], True),
        ({"keys": ["кот"]}, ["который час"], False),
        ({"keys": ["кот"]}, ["который кот?"], True),
        ({"keys": ["राम"]}, ["रामायण"], False),
        ({"keys": ["서울"]}, ["서울에 가요"], True),
        ({"keys": ["a"]}, ["a", "b", "c"], False),
        ({"keys": ["a"], "scan_depth": 3}, ["a", "b", "c"], True),
        ({"keys": ["a"], "scan_depth": 0}, ["a"], False),
        *(
            ({"keys": ["a"], "secondary_keys": ["b", "c"], "logic": logic}, [text], text in passing)
            for logic, passing in {
                "any": ["a b", "a b c"],
                "all": ["a b c"],
                "none": ["a"],
                "not_all": ["a", "a b"],
            }.items()
            for text in ("a", "a b", "a b c")
        ),
    ],
    ids=lambda value: "",
)
def test_what_calls_for_an_entry(entry, messages, is_called):
    assert triggered(Settings(scan_depth=2), [LoreEntry(**entry)], messages) == [0] * is_called


def test_one_entry_brings_in_another_only_in_a_recursive_book():
    entries = [LoreEntry(keys=["b"], content="a"), LoreEntry(keys=["a"], content="b")]
    assert [triggered(Settings(recursive=each), entries, ["a"]) for each in (False, True)] == [[1], [1, 0]]


def test_constant_entries_stand_in_the_start_and_others_follow_their_keys(api, ann, pip, chat, model):
    book_create(user=ann, agent=pip, name="World", book=BOOK)
    notes_write(by=Writer(ann), agent=pip, notes={"lore: river": "As release 1.0 kept it."})
    assert "Ghosts" not in chat.hear("Hello.") and "As release 1.0 kept it." in model.sent
    start = model.last["messages"][0]
    reply = chat.say("我们去磨坊吧")
    assert model.last["messages"][0] == start and "The sky is green." in start["content"]
    assert "Pip owns it.\nGhosts" in model.sent and "burnt" not in model.sent
    assert [part["text"] in model.sent for part in chat.context(reply)["parts"] if part["kind"] == "lore"] == [True] * 2
    assert "Ghosts" in chat.hear("On.") and "Ghosts" not in chat.hear("On.")

    found = api.post("/api/v1/forgetting/search/", {"query": "ghosts"}).data["results"]
    api.post("/api/v1/forgetting/", {"items": found})
    assert books_of(pip)[0].book.entries == [BOOK.entries[0], *BOOK.entries[2:]]


def test_the_budget_keeps_the_highest_orders_and_sends_them_last(ann, pip, chat):
    entries = [LoreEntry(keys=["mill"], order=order, content=f"Order{order} " + "word " * 60) for order in (3, 1, 2)]
    book_create(user=ann, agent=pip, name="World", book=Book(Settings(budget=260), entries))
    sent = chat.hear("The mill.")
    assert "Order1" not in sent and sent.index("Order2") < sent.index("Order3")


def test_a_book_comes_back_the_same_from_world_info_and_from_a_card(api, ann, bo, pip):
    stored = book_create(user=ann, agent=pip, name="World", book=BOOK)
    world = api.get(f"/api/v1/agents/{pip.pk}/lore/{stored.file.pk}/world-info/").content
    assert json.loads(world)["entries"]["2"]["selectiveLogic"] == 2
    for data in (world, card_json(ann, pip).content):
        import_start(user=bo, file=ContentFile(data, "a.json"))
    run_jobs()
    assert (
        [books_of(agent)[0].book for agent in Agent.objects.owned_by(bo)] == [BOOK, BOOK] == [parse(render(BOOK))] * 2
    )


def test_only_the_owner_changes_a_book_and_never_unseen(api, api_as, bo, pip):
    api.patch(f"/api/v1/agents/{pip.pk}/", {"published": True})
    made = api.post(f"/api/v1/agents/{pip.pk}/lore/", {"name": "World", "entries": [{"content": "One."}]}).data
    url, change = f"/api/v1/agents/{pip.pk}/lore/{made['id']}/", {"version": 1, "settings": {"budget": 9}}
    assert [by.patch(url, change).status_code for by in (api_as(bo), api, api)] == [403, 200, 409]
    assert api_as(bo).get(url).data["entries"][0]["content"] == "One."
    refused = api.put(f"/api/v1/agents/{pip.pk}/files/lore/World.jsonl", {"content": '{}\n{"content": 5}'})
    assert "Line 2" in refused.data["detail"]


def test_an_edit_on_the_page_finds_its_entry_after_the_book_has_changed(client, ann, pip):
    stored = book_create(user=ann, agent=pip, name="World", book=BOOK)
    client.force_login(ann)
    url = f"/agents/{pip.pk}/lore/{stored.file.pk}/versions/1/entries"
    client.post(f"{url}/0/delete/")
    for content in ("First tab.", "Second tab."):
        form = {"keys": "a， /b{1,2}/i, c", "content": content, "logic": "any", "order": 1}
        assert client.post(f"{url}/1/", form).status_code == 204
    entries = books_of(pip)[0].book.entries
    assert [each.content for each in entries] == ["First tab.", "Shut.", "It burnt.", "Second tab."]
    assert entries[0].keys == ["a", "/b{1,2}/i", "c"]


def test_an_agents_books_hold_only_so_many_patterns(api, pip, monkeypatch):
    def put(name, count):
        content = "\n".join(f'{{"keys": ["/realm{number}/"], "content": "A realm."}}' for number in range(count))
        return api.put(f"/api/v1/agents/{pip.pk}/files/lore/{name}.jsonl", {"content": content}).status_code

    assert put("north", 4) == 200
    monkeypatch.setattr("identities.agents.lorebooks.MAX_PATTERNS", 2)
    assert (put("south", 1), put("north", 3), put("north", 1), put("south", 1)) == (400, 200, 200, 200)
