import zlib
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

Span = tuple[int, int]

MAX_CHUNK_CHARACTERS = 1200


class EmbedderError(Exception):
    """The embedder cannot answer now. The message is for the operator, and quotes nobody's text."""


class TextRefused(EmbedderError):
    """The same request will fail again, but one with other texts may not."""


class Embedder:
    """Vectors have unit length, so their dot product is their cosine."""

    name: str

    @property
    def key(self) -> int:
        """A positive number stored with each vector, since those of two models cannot be compared."""
        return zlib.crc32(self.name.encode()) >> 1 or 1

    @property
    def is_local(self) -> bool:
        return True

    def fetch(self) -> None:
        """Does whatever slow work is needed once."""

    def warm_up(self) -> None:
        """Does whatever slow work is needed in each process."""

    def split(self, text: str) -> list[Span]:
        """Overlapping stretches that cover the text, each short enough to be read whole."""
        raise NotImplementedError

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """One row for each passage."""
        raise NotImplementedError

    def embed_query(self, text: str) -> np.ndarray:
        """The vector of a query. Someone is waiting, so it fails rather than take long."""
        raise NotImplementedError

    def begin_query(self, text: str) -> Callable[[], np.ndarray]:
        """`embed_query` for a caller with other work to do first. Calling the result gives the vector, or raises.

        The text leaves this machine only then, so a caller may find that it needs no vector after all.
        """
        return partial(self.embed_query, text)


def windows(starts: Sequence[int], length: int, size: int) -> list[Span]:
    """Cuts a text, whose tokens begin at `starts`, into runs of at most `size` tokens that overlap by a quarter."""
    edges = [0, *starts[1:], length]
    spans, first, end = [], 0, len(edges) - 1
    while True:
        last = min(first + size, end)
        while last > first + 1 and edges[last] - edges[first] > MAX_CHUNK_CHARACTERS:
            last -= 1
        spans.append((edges[first], min(edges[last], edges[first] + MAX_CHUNK_CHARACTERS)))
        if last == end:
            return spans
        first = last - (last - first) // 4


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
