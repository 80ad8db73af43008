import pytest
from django.http import Http404

from multimind.documents.diffs import FieldChange, field_changes, line_changes
from multimind.documents.models import Author, Document, Entry
from multimind.documents.reading import history, load, revision_at
from multimind.documents.writing import Writer, copies, lines, lock, revise
from multimind.errors import Conflict
from multimind.privacy.models import Source


@pytest.fixture
def document(db):
    return Document.objects.create()


@pytest.fixture
def new_turn(ann, agent):
    return lambda: Writer(ann, Author.AGENT, Source.objects.create(user=ann, agent_id=agent.pk).pk)


def write(document, text, by):
    lock(document)
    return revise(document, lines(text), by=by)


def sources(revision):
    return [set(value.sources) for value in copies(revision.entries)]


def test_only_a_change_adds_a_revision(document, ann):
    made = [write(document, text, Writer(ann)) for text in ("a", "a", "a\r\nb\x00")]
    assert [(revision.number, revision.is_new) for revision in made] == [(1, True), (1, False), (2, True)]
    assert [revision.text for revision in history(document)] == ["a\nb", "a"]


def test_a_stale_version_is_refused(document, ann):
    write(document, "a", Writer(ann))
    with pytest.raises(Conflict):
        lock(document, expected_version=0)


def test_a_line_keeps_its_turn_through_saves_and_restores(document, ann, new_turn):
    first, second = new_turn(), new_turn()
    write(document, "a", first)
    assert sources(write(document, "a\n\nb", second)) == [{first.source_id}, set(), {second.source_id}]
    write(document, "c", Writer(ann))
    assert sources(write(document, "a\nc", Writer(ann))) == [{first.source_id}, set()]


def test_what_the_person_wrote_stays_theirs_when_the_agent_repeats_it(document, ann, new_turn):
    write(document, "a", Writer(ann))
    write(document, "", Writer(ann))
    assert sources(write(document, "a", new_turn())) == [set()]


def test_a_copy_still_belongs_to_its_turn(document, ann, new_turn):
    turn, other = new_turn(), Document.objects.create()
    values = copies(write(document, "a", turn).entries)
    lock(other)
    assert sources(revise(other, values, by=Writer(ann))) == [{turn.source_id}]


def test_an_erased_line_leaves_every_revision(document, ann):
    write(document, "a\nsecret", Writer(ann))
    write(document, "secret\nb", Writer(ann))
    Entry.objects.filter(text="secret").delete()
    assert [(revision.text, revision.erased_count) for revision in history(document)] == [("b", 1), ("a", 1)]


def test_revision_zero_is_empty_and_a_missing_one_is_not_found(document):
    assert load([document])[0].current.text == revision_at(document, 0).text == ""
    with pytest.raises(Http404):
        revision_at(document, 1)


def test_many_documents_load_in_as_few_queries_as_one(ann, django_assert_num_queries):
    documents = [Document.objects.create() for _ in range(5)]
    for number, document in enumerate(documents):
        write(document, str(number), Writer(ann))
    with django_assert_num_queries(2):
        assert [document.current.text for document in load(documents)] == list("01234")


def test_changed_fields_are_listed_with_both_values():
    assert field_changes({"a": "1", "b": "2", "c": "3"}, {"a": "1", "b": "4", "d": "5"}) == [
        FieldChange("b", "2", "4"),
        FieldChange("d", "", "5"),
        FieldChange("c", "3", ""),
    ]


def test_distant_changes_are_set_apart_by_a_gap():
    kinds = [change.kind for change in line_changes("\n".join("abcdefgh"), "\n".join("Abcdefg"))]
    assert kinds == ["removed", "added", "kept", "kept", "gap", "kept", "kept", "removed"]
