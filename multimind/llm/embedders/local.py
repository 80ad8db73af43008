"""A BERT-family sentence model, run on this machine's CPU without torch."""

import ctypes
import hashlib
import json
import mmap
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from django.conf import settings
from django.utils.text import slugify

from multimind.llm.embedders.base import MAX_CHUNK_CHARACTERS, Embedder, EmbedderError, Span, unit, windows
from multimind.system import cores, locks

_WORDS = re.compile(r"[A-Za-z0-9]{1,40}|\S")

IDLE_SECONDS = 30
SECONDS_BETWEEN_FETCHES = 600  # without a network, every job would otherwise wait for a download to fail


class SentencePieces:
    """XLM-R's vocabulary. `tokenizers` can read it too, but takes five times the memory."""

    OPEN, CLOSE, UNKNOWN = 0, 2, 3

    def __init__(self, path: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_file=str(path))

    def ids(self, text: str) -> list[int]:
        # The model's ids are one above the file's, to make room for its padding token.
        pieces = (piece + 1 if piece else self.UNKNOWN for piece in self._processor.encode(text))
        return [self.OPEN, *pieces, self.CLOSE]

    def starts(self, text: str) -> list[int]:
        return [start for start, _end in self._processor.encode(text, return_type="offset_mapping")["offsets"]]


class HubTokenizer:
    def __init__(self, path: Path) -> None:
        import tokenizers

        described = tokenizers.Tokenizer.from_file(str(path))
        described.padding = described.truncation = None
        self._tokenizer = described.compile()

    def ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def starts(self, text: str) -> list[int]:
        # The library reports no offsets, so all of a word's tokens are taken to begin with the word.
        words = _WORDS.finditer(text)
        return [w.start() for w in words for _id in self._tokenizer.encode(w[0], add_special_tokens=False).ids]


class Model:
    """What `convert.py` wrote, loaded.

    Its tokenizer gives a text's token `ids`, with the opening and closing markers, and where each token `starts`.
    """

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        self.manifest = json.loads((folder / "manifest.json").read_text())
        pieces = folder / "sentencepiece.bpe.model"
        self.tokenizer = SentencePieces(pieces) if pieces.exists() else HubTokenizer(folder / "tokenizer.json")
        self._words, self._scales = np.load(folder / "words.npy", mmap_mode="r"), np.load(folder / "scales.npy")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(folder / "encoder.onnx", options, ["CPUExecutionProvider"])

    def vector(self, text: str, prompt: str) -> np.ndarray:
        *ids, closing = self.tokenizer.ids(self.manifest[prompt] + text[: 2 * MAX_CHUNK_CHARACTERS])
        ids = [*ids[: self.manifest["max_tokens"] - 1], closing]
        words = self._words[ids] * self._scales[ids]
        # The vocabulary is most of the model. It is left to the system's file cache, which all processes share.
        self._words.base.madvise(mmap.MADV_DONTNEED)
        states = self._session.run(None, {"words": words[np.newaxis]})[0][0]
        return unit(states[0] if self.manifest["first_token"] else states.mean(axis=0))


class LocalEmbedder(Embedder):
    """Embeds with a model on this machine.

    A process that was warmed up keeps the model. Any other, such as the worker, lets it go when idle.
    """

    def __init__(self, source: str) -> None:
        """`source` is a folder or a name on the Hugging Face hub."""
        weights = Path(source).expanduser() / "model.safetensors"
        self.name = self._source = source
        if weights.is_file():
            self._source = str(weights.parent)
            self.name = f"{weights.parent.resolve().name}@{_fingerprint(weights)}"
        self._folder = settings.CACHE_DIR / "embedders" / slugify(self.name.replace("/", " ").replace("@", " "))
        self._loading = threading.Lock()
        self._loaded: Model | None = None
        self._next_fetch = 0.0
        self._kept = False
        self._idle: threading.Timer | None = None

    def fetch(self) -> None:
        _check_runtime()
        if self._folder.exists():
            return
        if time.monotonic() < self._next_fetch:
            raise EmbedderError(f"The embedding model {self._source} could not be fetched a short while ago.")
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        with locks.held(self._folder.with_suffix(".lock")):
            if not self._folder.exists():
                self._convert()

    def _convert(self) -> None:
        # In a process of its own, so that the gigabyte it needs is given back.
        command = [sys.executable, "-P", str(Path(__file__).with_name("convert.py")), self._source, str(self._folder)]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
        if result.returncode:
            self._next_fetch = time.monotonic() + SECONDS_BETWEEN_FETCHES
            cause = result.stdout.strip() or f"the converter ended with status {result.returncode}"
            raise EmbedderError(f"Cannot prepare MULTIMIND_EMBEDDING_MODEL={self._source}: {cause}")

    def warm_up(self) -> None:
        self._kept = True
        self.embed_query("")

    def _model(self) -> Model:
        with self._loading:
            if self._loaded is None:
                _check_runtime()
                if not self._folder.exists():
                    raise EmbedderError(f"The embedding model {self._source} has not been fetched yet.")
                try:
                    self._loaded = Model(self._folder)
                except Exception as error:  # onnxruntime's errors share no narrower base
                    raise EmbedderError(f"Cannot load {self._folder}. Delete it to have it fetched again.") from error
                _give_memory_back()
            return self._loaded

    def _unload_when_idle(self) -> None:
        with self._loading:
            if self._idle:
                self._idle.cancel()
            self._idle = threading.Timer(IDLE_SECONDS, self._unload)
            self._idle.daemon = True
            self._idle.start()

    def _unload(self) -> None:
        if not self._kept:
            with self._loading:
                self._loaded = None
            _give_memory_back()

    def split(self, text: str) -> list[Span]:
        model = self._model()
        room = model.manifest["max_tokens"] - len(model.tokenizer.ids(model.manifest["passage_prompt"]))
        return windows(model.tokenizer.starts(text), len(text), room)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        model = self._model()
        vectors = np.array([model.vector(text, "passage_prompt") for text in texts])
        self._unload_when_idle()
        return vectors

    def embed_query(self, text: str) -> np.ndarray:
        return self._model().vector(text, "query_prompt")

    def begin_query(self, text: str) -> Callable[[], np.ndarray]:
        return cores.any_core.submit(self.embed_query, text).result


def _check_runtime() -> None:
    if not find_spec("onnxruntime"):
        raise EmbedderError(
            "onnxruntime is not installed; it has no build for Intel Macs or Alpine. "
            "For recall by meaning, set MULTIMIND_EMBEDDING_MODEL=provider:NAME."
        )


def _give_memory_back() -> None:
    """Returns freed memory to the system, which glibc does only when asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _fingerprint(weights: Path) -> str:
    """A digest of the model's file.

    The same on every machine that has a copy, and different once the file is swapped for another model.
    """
    with weights.open("rb") as file:
        file.seek(max(0, weights.stat().st_size - 2**20))
        return hashlib.sha256(file.read()).hexdigest()[:12]
