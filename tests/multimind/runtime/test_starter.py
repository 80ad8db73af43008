"""The starter model's life, with a script in place of llama-server."""

import os
import signal
import sys
import threading
from urllib.parse import urlsplit

import pytest

from multimind import config
from multimind.runtime import starter, starter_files, starter_server, starter_weights
from multimind.runtime.console import OperatorError
from tests.site import request, wait_for

LLAMA_SERVER = f"""#!{sys.executable}
import http.server, os, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        allowed = self.path == "/health" or self.headers["Authorization"] == "Bearer " + os.environ["LLAMA_API_KEY"]
        self.send_response(200 if allowed else 401)
        self.end_headers()
        self.wfile.write(b"%d" % os.getpid())

options = dict(zip(sys.argv, sys.argv[1:]))
http.server.HTTPServer((options["--host"], int(options["--port"])), Handler).serve_forever()
"""


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch, settings):
    settings.CACHE_DIR = tmp_path / "cache"
    (tmp_path / "llama-server").write_text(LLAMA_SERVER)
    (tmp_path / "llama-server").chmod(0o755)
    (tmp_path / "tiny.gguf").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(config, "STARTER_MODEL", str(tmp_path / "tiny.gguf"))


def test_it_serves_behind_a_key_once_asked_for_and_reports_its_death(settings):
    assert not starter.state().ready
    starter.request_start()
    assert starter_files.wanted(settings.DATA_DIR).exists()
    child = threading.Thread(target=starter_server.run, daemon=True)

    child.start()

    wait_for(lambda: starter.state().ready)
    starter.request_start()
    connection = starter.connection()
    port = urlsplit(connection.base_url).port
    without_key = request(port, "GET", "/v1/models")[0]
    with_key, pid = request(port, "GET", "/v1/models", key=connection.api_key)
    os.kill(int(pid), signal.SIGKILL)
    child.join()
    assert (without_key, with_key, connection.model) == (401, 200, "tiny")
    assert not starter_files.wanted(settings.DATA_DIR).exists()
    assert "stopped unexpectedly" in starter.state().error


def test_a_failure_is_shown_for_a_while_and_then_tried_again(monkeypatch):
    monkeypatch.setattr(config, "STARTER_MODEL", "/no/such/file.gguf")
    starter_server.run()

    starter.request_start()
    assert starter.state().error

    monkeypatch.setattr(starter, "RETRY_SECONDS", 0)
    starter.request_start()
    assert not starter.state().error


def test_a_request_that_no_site_answers_becomes_an_error(settings):
    starter.request_start()
    os.utime(starter_files.wanted(settings.DATA_DIR), (0, 0))

    assert "multimind serve" in starter.state().error


def test_it_is_unavailable_without_llama_cpp_or_a_conda_tool(tmp_path, monkeypatch):
    assert starter.available()
    (tmp_path / "llama-server").unlink()
    for name in ("MAMBA_EXE", "CONDA_EXE"):
        monkeypatch.delenv(name, raising=False)

    assert not starter.available()


def test_only_the_default_model_falls_back_to_the_smaller_one(monkeypatch, settings):
    def unreachable(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(starter_weights, "hf_hub_download", unreachable)
    converted = settings.CACHE_DIR / "starter" / "SmolLM2-135M-Instruct.gguf"
    converted.parent.mkdir(parents=True)
    converted.touch()

    monkeypatch.setattr(config, "STARTER_MODEL", "")
    fallback = starter_weights.Weights(converted, supports_tools=False, sampling=starter_weights.FALLBACK_SAMPLING)
    assert starter_weights.fetch(lambda *_: None) == fallback
    monkeypatch.setattr(config, "STARTER_MODEL", "someone/model/chosen.gguf")
    with pytest.raises(OperatorError, match="someone/model could not be downloaded"):
        starter_weights.fetch(lambda *_: None)
