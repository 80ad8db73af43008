from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import AnonymousUser
from django.db import connection, transaction
from django.db.models import F, JSONField, Q, Value
from django.utils.functional import SimpleLazyObject

from multimind.accounts.keys import key_create
from multimind.accounts.models import ApiKey, User
from multimind.compiled import compiled

NAMES = ["phone", "100% '; DROP TABLE x; --", "%s", "手机"]


def keys_besides(name, user):
    """Its arguments come in another order than the SQL's, one comes twice, and constants lie between them."""
    keys = ApiKey.objects.filter(user=user, user__is_active=True).exclude(Q(name=name) | Q(hint=name))
    return keys.select_related("user").defer("digest").annotate(owner=F("user__username")).order_by("name")[:5]


read = compiled(keys_besides)


@pytest.fixture
def bob(db):
    return User.objects.create_user("bob")


@pytest.fixture
def keys(ann, bob):
    return [key_create(user=user, name=name)[0] for user in (ann, bob) for name in NAMES]


def facts(keys):
    return [(key.pk, key.created_at, key.owner, key.user.pk, key.get_deferred_fields()) for key in keys]


def test_it_finds_what_the_queryset_does_in_one_query(keys, ann, bob, django_assert_num_queries):
    for user in (ann, bob, SimpleLazyObject(lambda: ann), bob.pk):
        for name in NAMES:
            with django_assert_num_queries(1):
                found = facts(read(name, user))
            assert found == facts(keys_besides(name, user)) and len(found) == len(NAMES) - 1


def test_nobody_finds_nothing(keys):
    assert read("", None) == read("", AnonymousUser()) == []


def test_the_queryset_is_built_once_but_nothing_that_it_found_is_kept(keys, ann):
    built = []

    @compiled
    def own(user):
        built.append(user)
        return ApiKey.objects.filter(user=user).order_by("created_at")

    own(ann)[0].name = "unsaved"
    keys[1].delete()

    assert [key.name for key in own(ann)] == [NAMES[0], *NAMES[2:]]
    assert len(built) == 1


def test_each_thread_reads_with_its_own_arguments_and_connection(transactional_db, keys, ann, bob):
    def owners(user):
        try:
            return [{key.user_id for key in read("", user)} for _ in range(20)]
        finally:
            connection.close()

    with transaction.atomic(), ThreadPoolExecutor(2) as pool:
        ApiKey.objects.all().delete()
        assert read("", ann) == []
        assert list(pool.map(owners, [ann, bob])) == [[{ann.pk}] * 20, [{bob.pk}] * 20]


def test_columns_are_converted_on_every_call(ann):
    @compiled
    def marked(user):
        return User.objects.filter(pk=user).annotate(marks=Value({"important": ["名字"]}, JSONField()))

    assert [marked(ann)[0].marks for _ in range(2)] == [{"important": ["名字"]}] * 2
