"""The `model` fixture: a real HTTP server that speaks OpenAI's protocol from a script, and records what it is sent.

Each queued answer is used once. The client tries a 429 or a 5xx again, so to see one reach the person,
queue it with `times=ALWAYS`.
"""

import email
import json
import math
import re
import threading
import time
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from multimind import config
from multimind.llm import amendments, catalogue, transport

ALWAYS = math.inf
NAME = "fake"
DIMENSIONS = 64
LONGEST_HOLD_SECONDS = 30


def event(payload):
    return b"data: " + json.dumps(payload).encode() + b"\n\n"


def delta(finish_reason=None, **fields):
    return event({"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]})


def ending(finish_reason, words):
    usage = {"prompt_tokens": 10, "completion_tokens": words}
    return delta(finish_reason) + event({"choices": [], "usage": usage}) + b"data: [DONE]\n\n"


@dataclass
class Answer:
    pieces: list[bytes]
    when: str | None = None
    status: int = 200
    headers: Iterable[tuple[str, str]] = ()
    pause: float = 0
    hold: threading.Event | None = None
    times: float = 1
    path: str = "/chat/completions"


class FakeModel:
    def __init__(self, url):
        self.url = url
        self.requests = []  # the bodies of chat requests
        self.embedded = []  # the bodies of embedding requests
        self.audio = []  # the bodies of requests for transcription and speech
        self.headers = {}  # of the latest request of any kind
        self.listed = [{"id": NAME}]
        self.hung_up = threading.Event()
        self.answers = []
        self.holds = []
        self._lock = threading.Lock()

    def reply(self, text, when=None, pause=0, hold=None, times=1):
        """Streams the text word by word, `pause` seconds apart. After the first word it waits for `hold`."""
        self.raw(*_spoken(text), when=when, pause=pause, hold=hold, times=times)

    def call(self, tool, /, when=None, **arguments):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call_{len(self.requests)}_{len(self.answers)}", "function": function}
        self.raw(delta(tool_calls=[call]), ending("tool_calls", 1), when=when)

    def fail(self, status, message="Something went wrong.", when=None, times=1):
        self.raw(json.dumps({"error": {"message": message}}).encode(), status=status, when=when, times=times)

    def cut(self, text, when=None):
        """Streams the text and stops without finishing."""
        self.raw(*_spoken(text)[:-1], when=when)

    def raw(self, *pieces, **how):
        """Answers with these bytes, each piece in a write of its own. `how` sets the fields of `Answer`."""
        with self._lock:
            self.answers.append(Answer(list(pieces), **how))
        if how.get("hold"):
            self.holds.append(how["hold"])

    @property
    def last(self):
        return self.requests[-1]

    @property
    def sent(self):
        return _text_of(self.last)

    def answer(self, path, body):
        with self._lock:
            if path in ("/chat/completions", "/responses", "/messages"):
                self.requests.append(body)
            elif path == "/embeddings":
                self.embedded.append(body)
            elif path.startswith("/audio/"):
                self.audio.append(body)
            heard = _text_of(body) + json.dumps(body, ensure_ascii=False, default=repr)
            for answer in self.answers:
                if answer.times and answer.path == path and (answer.when or "") in heard:
                    answer.times -= 1
                    return answer
        if path == "/chat/completions":
            return Answer(_spoken("Noted."))
        if path == "/embeddings":
            rows = [{"index": index, "embedding": _vector(text)} for index, text in enumerate(body["input"])]
            return Answer([json.dumps({"data": rows}).encode()])
        return Answer([json.dumps({"data": self.listed}).encode()], status=200 if path == "/models" else 404)


def _spoken(text):
    words = re.findall(r"\s*\S+|\s+", text)
    return [*(delta(content=word) for word in words), ending("stop", len(words))]


def _text_of(body):
    contents = [message.get("content") or "" for message in body.get("messages", [])]
    return "\n".join(c if isinstance(c, str) else "\n".join(part.get("text", "") for part in c) for c in contents)


def _vector(text):
    """Texts that share words, or Chinese characters, point the same way."""
    vector = [0.001] * DIMENSIONS
    for word in re.findall(r"[a-z0-9]+|\w", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector


def _form(sent, kind):
    """A form's fields as bytes, and the `name` of its file."""
    parts = email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + sent).get_payload()
    fields = {part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True) for part in parts}
    return fields | {"name": next(filter(None, (part.get_filename() for part in parts)))}


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        model = self.server.model
        sent, kind = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.headers.get("Content-Type", "")
        body = _form(sent, kind) if kind.startswith("multipart/") else json.loads(sent or "{}")
        model.headers = self.headers
        answer = model.answer(self.path.removeprefix("/v1").partition("?")[0], body)
        try:
            self.send_response(answer.status)
            for name, value in answer.headers:
                self.send_header(name, value)
            self.end_headers()
            for piece in answer.pieces:
                self.wfile.write(piece)
                if answer.hold:
                    answer.hold.wait(LONGEST_HOLD_SECONDS)
                time.sleep(answer.pause)
        except ConnectionError:
            model.hung_up.set()

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@pytest.fixture(scope="session")
def model_server():
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def no_real_model(settings, monkeypatch):
    """Whatever this machine has installed or set, a test reaches only the models that it asks for."""
    settings.OPENAI_BASE_URL = settings.OPENAI_API_KEY = settings.MODEL = ""
    monkeypatch.setattr(config, "STARTER_MODEL", "off")


@pytest.fixture
def model(model_server, settings, monkeypatch):
    fake = model_server.model = FakeModel(f"http://127.0.0.1:{model_server.server_port}/v1")
    catalogue.forget()
    amendments.forget_lessons()
    monkeypatch.setattr(catalogue, "FIRST_WAIT_SECONDS", LONGEST_HOLD_SECONDS)
    settings.OPENAI_BASE_URL = fake.url
    settings.OPENAI_API_KEY = "fake-key"
    settings.MODEL = NAME
    settings.CONTEXT_TOKENS = 32_000
    settings.PROVIDER_IS_LOCAL = False
    monkeypatch.setattr(transport, "RETRY_PAUSES", (0,) * len(transport.RETRY_PAUSES))
    yield fake
    for hold in fake.holds:
        hold.set()
