import pytest

from multimind.llm import embedders


@pytest.fixture(autouse=True, scope="session")
def local_embedder():
    embedders.fetch()
