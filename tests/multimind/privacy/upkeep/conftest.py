from uuid import uuid4

import pytest
from django.db import connection

from multimind import config
from multimind.privacy.erasure import erase
from multimind.privacy.scopes import Scope


@pytest.fixture
def forget(ann):
    return lambda: erase(Scope(ann, items={"turn": [uuid4()]}))


@pytest.fixture
def console(client, root):
    client.force_login(root)
    return client


@pytest.fixture
def receipt(api):
    """Ann's newest receipt, as the API gives it."""
    return lambda: api.get("/api/v1/receipts/").json()["results"][0]


@pytest.fixture
def receipt_page(client, ann):
    def read(erasure):
        client.force_login(ann)
        return client.get(f"/privacy/receipts/{erasure.pk}/").text

    return read


@pytest.fixture
def dumpable(transactional_db, monkeypatch):
    """Points pg_dump at the test's database."""
    address, _mark, query = config.DATABASE_URL.partition("?")
    server = address.rpartition("/")[0]
    monkeypatch.setattr(config, "DATABASE_URL", f"{server}/{connection.settings_dict['NAME']}?{query}")
