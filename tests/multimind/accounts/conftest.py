import pytest
from rest_framework.test import APIClient

from multimind.accounts.keys import key_create
from multimind.accounts.models import User


@pytest.fixture
def root(db):
    return User.objects.create_superuser("root", password="root's password")


@pytest.fixture
def keyed():
    """A client with a real key, where `api_as` skips authentication."""

    def make(user, **options):
        secret = key_create(user=user, name="Test", **options)[1]
        client = APIClient(headers={"Authorization": f"Bearer {secret}"})
        client.default_format = "json"
        return client

    return make
