import pytest

from multimind.llm.embedders.remote import RemoteEmbedder
from tests.release import baseline


@pytest.fixture
def same_site(settings, monkeypatch, model):
    """The secret key and the embedder of the recorded site. An embedder's name would include the fake's port."""
    settings.SECRET_KEY = baseline.SECRET_KEY
    settings.EMBEDDING_MODEL = "provider:fake"
    monkeypatch.setattr(RemoteEmbedder, "name", "fake")


@pytest.fixture(params=baseline.RELEASES)
def release(request):
    return request.param
