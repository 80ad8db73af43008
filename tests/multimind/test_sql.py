import numpy as np
import pytest

from multimind.sql import execute


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("numbers", "cast"),
    [
        (np.array([0, -7, 2**31 - 1]), "int"),
        (np.arange(10, dtype=np.int32)[::3], "int"),
        (np.array([], np.int32), "int"),
        (np.array([0.5, -1.25, 3.0]), "real"),
        (np.random.default_rng(0).normal(size=384).astype(np.float32), "real"),
    ],
)
def test_an_array_reaches_postgres_unchanged(numbers, cast):
    assert execute(f"SELECT %(numbers)b::{cast}[]", {"numbers": numbers}) == [(numbers.tolist(),)]
