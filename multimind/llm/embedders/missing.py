from collections.abc import Sequence
from typing import NoReturn

from multimind.llm.embedders.base import Embedder, EmbedderError


class MissingEmbedder(Embedder):
    """Stands for the local model where onnxruntime is not installed, so that recall goes by keywords."""

    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def name(self) -> str:
        return self._name

    def fetch(self) -> NoReturn:
        raise EmbedderError(
            "onnxruntime is not installed; it has no build for Intel Macs or Alpine. "
            "For recall by meaning, set MULTIMIND_EMBEDDING_MODEL=provider:NAME."
        )

    def split(self, text: str) -> NoReturn:
        self.fetch()

    def embed(self, texts: Sequence[str]) -> NoReturn:
        self.fetch()

    def embed_query(self, text: str) -> NoReturn:
        self.fetch()
