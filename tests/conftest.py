"""The standing cast: Ann owns an agent, and Bo is someone else on the same site."""

import pytest
from django.db import connection
from rest_framework.test import APIClient

from identities.models import Agent
from multimind.accounts.models import User

pytest_plugins = ["tests.fake_model"]


@pytest.fixture(autouse=True)
def data_dir(settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"


@pytest.fixture
def transactional_db(transactional_db):
    """Django empties only the tables that it manages, and the job queue is not one."""
    yield
    with connection.cursor() as cursor:
        cursor.execute("TRUNCATE procrastinate_jobs CASCADE")


@pytest.fixture
def ann(db):
    return User.objects.create_user("ann", password="correct horse")


@pytest.fixture
def bo(db):
    return User.objects.create_user("bo", password="battery staple")


@pytest.fixture
def agent(ann):
    return Agent.objects.create(owner=ann, name="Pip")


@pytest.fixture
def api_as():
    def make(user):
        client = APIClient()
        client.default_format = "json"
        client.force_authenticate(user)
        return client

    return make


@pytest.fixture
def api(ann, api_as):
    return api_as(ann)
