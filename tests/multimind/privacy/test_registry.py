from django.apps import apps

from multimind.accounts.models import User
from multimind.privacy.models import Source
from multimind.privacy.registry import kind_names, stores

# Plain columns that name a person where a foreign key would not do.
LOOSE_KEYS = {"person_id", "user_id"}


def models_that_reach_a_person():
    """Along foreign keys, and from a model to the one whose table it extends."""
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    found = {User} | {model for model in models if LOOSE_KEYS & {field.attname for field in model._meta.fields}}
    while True:
        pointing = {model for model in models if found & {field.related_model for field in model._meta.fields}}
        grown = found | pointing | {parent for model in found for parent in model._meta.parents}
        if grown == found:
            return found
        found = grown


def test_every_model_that_can_reach_a_person_is_in_a_store():
    registered = {model for store in stores() for model in store.models}
    assert models_that_reach_a_person() - registered == set()


def test_the_walk_finds_models_several_steps_away():
    labels = {model._meta.label for model in models_that_reach_a_person()}
    assert {"chat.ToolCall", "memory.Keyword", "documents.Revision", "identities.Avatar"} <= labels


def test_the_database_checks_every_pointer_to_a_turn():
    pointers = [field for model in apps.get_models() for field in model._meta.fields if field.related_model is Source]
    assert pointers and all(field.db_constraint for field in pointers)


def test_everything_searchable_has_a_name():
    assert {kind for store in stores() for kind in store.searchable} <= kind_names().keys()


def test_a_field_with_a_database_default_has_one_in_python_too():
    """Without it, an unsaved row holds an expression there, which is always true."""
    fields = [field for model in apps.get_models() for field in model._meta.local_concrete_fields]
    assert [str(field) for field in fields if field.has_db_default() and not field.has_default()] == []
