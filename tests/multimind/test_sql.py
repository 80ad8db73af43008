import pytest
from django.db import DataError

from multimind.accounts.models import User
from multimind.database.sql import execute_binary


def test_it_shares_djangos_transaction_and_errors(ann):
    values = {"bytes": bytes(range(256))}
    assert execute_binary(f"SELECT username, %(bytes)b FROM {User._meta.db_table}", values) == [
        ("ann", values["bytes"])
    ]
    with pytest.raises(DataError):
        execute_binary("SELECT 1 / 0", {})
