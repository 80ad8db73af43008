import pytest
from django.core.exceptions import ValidationError

from identities.budget import profile_cost
from identities.models import Agent, ProfileTemplate
from identities.profiles.profile_templates import template_apply, template_erase, template_of, template_save
from identities.profiles.services import (
    field_share,
    profile_copy,
    profile_of,
    profile_restore,
    profile_save,
    profile_undo,
    profile_update,
    visible_fields,
)
from identities.stores import PROFILE_VALUE
from multimind.errors import Conflict
from multimind.privacy.erasure import erase
from multimind.privacy.scopes import Scope
from multimind.versions.models import Entry
from multimind.versions.reading import history
from tests.identities.steps import forget, turn


@pytest.fixture
def other(ann):
    return Agent.objects.create(owner=ann, name="Quill")


def test_each_agent_knows_its_own_person(ann, bo, me, agent, other):
    profile_save(by=me, agent=agent, fields={"name": "张三"})
    profile_save(by=me, agent=other, fields={"name": "李四"})
    seen = [visible_fields(*pair) for pair in [(ann, agent), (ann, other), (bo, agent)]]
    assert seen == [{"name": "张三"}, {"name": "李四"}, {}]


def test_only_a_change_makes_a_version(me, agent):
    saves = [{}, {"a": "1", "b": "2"}, {"a": "1", "b": "2", "c": ""}, {"b": "2", "a": "1"}]
    assert [profile_save(by=me, agent=agent, fields=fields).number for fields in saves] == [0, 1, 1, 2]


def test_a_stale_or_oversized_save_changes_nothing(ann, me, agent):
    profile_save(by=me, agent=agent, fields={"name": "Ann"})
    with pytest.raises(Conflict):
        profile_save(by=me, agent=agent, fields={"name": "Old"}, version=0)
    with pytest.raises(ValidationError):
        profile_update(by=me, agent=agent, fields={str(n): "x" for n in range(200)})
    assert visible_fields(ann, agent) == {"name": "Ann"}


def test_the_agent_updates_the_fields_that_it_names(ann, me, agent):
    profile_save(by=me, agent=agent, fields={"name": "Ann", "city": "Leeds", "pet": "cat"}, important=["name", "pet"])
    revision = profile_update(by=turn(ann, agent), agent=agent, fields={"职业": "nurse", "pet": ""})
    assert revision.fields == {"name": "Ann", "city": "Leeds", "occupation": "nurse"}
    assert (revision.author, revision.marks) == ("agent", {"important": ["name"]})


def test_restoring_adds_a_version(ann, me, agent):
    for name in ("Ann", "Annie"):
        profile_save(by=me, agent=agent, fields={"name": name})
    profile_restore(by=me, agent=agent, number=1)
    assert [revision.fields["name"] for revision in history(profile_of(ann, agent))] == ["Ann", "Annie", "Ann"]


def test_undo_spares_what_has_changed_again(ann, me, agent):
    profile_save(by=me, agent=agent, fields={"name": "Ann", "city": "Leeds"})
    learnt = profile_update(by=turn(ann, agent), agent=agent, fields={"name": "Annie", "city": "York", "age": 30})
    profile_update(by=me, agent=agent, fields={"city": "Hull"})
    assert profile_undo(by=me, agent=agent, number=learnt.number).fields == {"name": "Ann", "city": "Hull"}


def test_nothing_is_shared_until_ticked_and_the_agents_own_value_wins(ann, me, agent, other):
    profile_save(by=me, agent=None, fields={"name": "Ann", "city": "Leeds", "illness": "gout"})
    assert visible_fields(ann, agent) == {}
    profile_save(by=me, agent=agent, fields={"name": "Annie"}, inherit=["name", "city"])
    assert visible_fields(ann, agent) == {"name": "Annie", "city": "Leeds"}
    assert visible_fields(ann, other) == {}


@pytest.fixture
def city_shared(ann, me, agent):
    profile_save(by=me, agent=None, fields={"name": "Ann", "city": "Leeds"})
    profile_save(by=me, agent=agent, fields={"city note": "x"}, inherit=["name", "city"])


def test_a_changed_shared_field_stays_shared(ann, me, agent, city_shared):
    profile_update(by=me, agent=None, fields={"city": "York"})
    assert visible_fields(ann, agent)["city"] == "York"


def test_a_shared_field_that_returns_is_not_shared_again(ann, me, agent, city_shared):
    profile_update(by=me, agent=None, fields={"city": ""})
    profile_restore(by=me, agent=None, number=1)
    assert set(visible_fields(ann, agent)) == {"city note", "name"}
    profile_restore(by=me, agent=agent, number=1)
    assert set(visible_fields(ann, agent)) == {"city note", "name"}


def test_nor_is_one_that_was_erased(ann, me, agent, other, city_shared):
    profile_save(by=me, agent=other, fields={"city": "Hull"})
    erase(Scope(ann, items={PROFILE_VALUE: [Entry.objects.get(text="Leeds").pk]}))
    profile_update(by=me, agent=None, fields={"city": "York"})
    assert set(visible_fields(ann, agent)) == {"city note", "name"}


def test_a_field_that_is_gone_cannot_be_ticked(ann, agent):
    with pytest.raises(Conflict):
        field_share(user=ann, agent=agent, name="city", shared=True)


def test_copies_and_templates_go_with_the_turn_that_taught_them(ann, me, agent, other):
    profile_save(by=me, agent=agent, fields={"name": "Ann"})
    profile_update(by=(taught := turn(ann, agent)), agent=agent, fields={"illness": "gout"})
    template = template_save(user=ann, name="Health", origin=agent)
    template_apply(user=ann, agent=None, template_id=template.pk)
    assert profile_copy(by=me, agent=other, origin=agent).fields == {"name": "Ann", "illness": "gout"}
    forget(taught)
    assert not Entry.objects.filter(text="gout").exists()
    assert template_of(ann, template.pk).current.fields == {"name": "Ann"}


def test_a_template_fills_only_empty_fields_and_is_erased_alone(ann, me, agent, other):
    profile_save(by=me, agent=agent, fields={"name": "Ann", "city": "Leeds"})
    profile_save(by=me, agent=other, fields={"name": "Annie"})
    template = template_save(user=ann, name="Home", origin=agent)
    template_apply(user=ann, agent=other, template_id=template.pk)
    assert template_erase(user=ann, template_id=template.pk).receipt["counts"] == {PROFILE_VALUE: 2}
    assert not ProfileTemplate.objects.exists()
    assert visible_fields(ann, other) == {"name": "Annie", "city": "Leeds"}


@pytest.mark.parametrize(("name", "cause"), [(" ", "needs 1 to"), ("Home", "already have")])
def test_a_template_needs_a_name_of_its_own(ann, me, name, cause):
    profile_save(by=me, agent=None, fields={"name": "Ann"})
    template_save(user=ann, name="Home", origin=None)
    with pytest.raises(ValidationError, match=cause):
        template_save(user=ann, name=name, origin=None)


def test_the_cost_counts_inherited_fields_and_never_trims_important_ones(ann, me, agent):
    profile_save(by=me, agent=None, fields={"diary": "字" * 9000})
    profile_save(
        by=me, agent=agent, fields={"name": "Ann", "notes": "字" * 9000}, important=["notes"], inherit=["diary"]
    )
    cost = profile_cost(ann, agent)
    assert cost.trimmed == ["diary"] and cost.tokens > 18_000 > cost.allowance
