"""One run of llama.cpp's server."""

import http.client
import os
import secrets
import socket
import subprocess
import time
from contextlib import closing
from pathlib import Path
from typing import Self

from multimind import starter
from multimind.starter.weights import StarterWeights
from multimind.system.output import OperatorError

LOAD_SECONDS = 600
# By the environment, because an older llama-server ignores a variable that it does not know, but refuses a flag.
TUNING = {
    "LLAMA_ARG_CACHE_RAM": "0",  # by default it keeps gigabytes of past prompts
    "LLAMA_ARG_ENDPOINT_METRICS": "1",
    "LLAMA_ARG_ENDPOINT_SLOTS": "0",
    "LLAMA_ARG_REASONING": "off",  # on a CPU, thinking means a minute of silence
    "LLAMA_ARG_UI": "0",
}
IDLE = (b"llamacpp:requests_processing 0", b"llamacpp:requests_deferred 0")


class LlamaServer:
    """Listens on loopback, behind a key, from when it is made until its `with` block ends."""

    def __init__(self, program: Path, weights: StarterWeights) -> None:
        self.program, self.weights = program, weights
        self.port, self.key, self.model = free_port(), secrets.token_hex(32), weights.file.stem
        self.base_url = f"http://127.0.0.1:{self.port}/v1"
        options = ["--host", "127.0.0.1", "--port", str(self.port), "--alias", self.model, "--jinja", "--log-disable"]
        options += ["--ctx-size", str(starter.CONTEXT_TOKENS), "--parallel", "1", *weights.sampling]
        # Its output is dropped because its errors quote prompts.
        self.process = subprocess.Popen(
            [program, "--model", weights.file, *options],
            env=TUNING | os.environ | {"LLAMA_API_KEY": self.key},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        self.process.wait()

    def wait_until_loaded(self) -> None:
        deadline = time.monotonic() + LOAD_SECONDS
        while self._get("/health") is None:
            if time.monotonic() > deadline:
                self.process.kill()
            self.keep_running(0.1)

    def keep_running(self, seconds: float | None = None) -> None:
        """Waits that long, or for ever. Raises `OperatorError` as soon as the server ends."""
        try:
            status = self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return
        command = f"{self.program} --model {self.weights.file}"
        raise OperatorError(f"llama-server ended with status {status}. To see why: {command}")

    def is_idle(self) -> bool:
        return set(IDLE) <= set((self._get("/metrics") or b"").splitlines())

    def _get(self, path: str) -> bytes | None:
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection:
                connection.request("GET", path, headers={"Authorization": f"Bearer {self.key}"})
                response = connection.getresponse()
                return response.read() if response.status == 200 else None
        except (OSError, http.client.HTTPException):
            return None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
