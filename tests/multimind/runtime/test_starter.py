"""The starter model's life, with a script in place of llama-server."""

import os
import signal
import sys
import threading
import time
from urllib.parse import urlsplit

import pytest

from multimind import config, starter
from multimind.starter import build as starter_build
from multimind.starter import files, server, weights
from multimind.system import conda
from multimind.system.output import OperatorError
from tests.site import request, wait_for

LLAMA_SERVER = f"""#!{sys.executable}
import http.server, os, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        allowed = self.path == "/health" or self.headers["Authorization"] == "Bearer " + os.environ["LLAMA_API_KEY"]
        self.send_response(200 if allowed else 401)
        self.end_headers()
        is_busy = os.path.exists(sys.argv[0] + ".busy")
        metrics = b"llamacpp:requests_processing %d\\nllamacpp:requests_deferred 0" % is_busy
        self.wfile.write(metrics if self.path == "/metrics" else b"%d" % os.getpid())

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


def test_it_serves_behind_a_key_once_asked_for_and_reports_its_death():
    assert not starter.state().ready
    starter.request_start()
    assert files.wanted().exists()
    child = threading.Thread(target=server.run, daemon=True)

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
    assert not files.wanted().exists()
    assert "stopped unexpectedly" in starter.state().error


def install(program):
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(LLAMA_SERVER)
    program.chmod(0o755)
    return program


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts the starter on a machine that has no llama-server of its own, and ends it after the test."""
    (tmp_path / "llama-server").unlink()
    monkeypatch.setattr(server, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(conda, "install", lambda prefix, package: install(prefix / "bin" / "llama-server"))
    child = threading.Thread(target=server.run, daemon=True)

    def serve():
        child.start()
        wait_for(lambda: starter.state().ready)

    yield serve
    connection = starter.connection()
    os.kill(int(request(urlsplit(connection.base_url).port, "GET", "/", key=connection.api_key)[1]), signal.SIGKILL)
    child.join()


def test_the_slow_build_answers_until_a_faster_one_is_built_and_no_reply_runs(serve, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(starter_build, "is_possible", lambda: True)
    monkeypatch.setattr(starter_build, "build", lambda: compiled.wait() and install(starter_build.program()))
    serve()
    slow, busy = starter.connection(), starter.llama_prefix() / "bin" / "llama-server.busy"
    assert "being built" in starter.slowness()

    busy.touch()
    compiled.set()
    wait_for(starter_build.program().exists)
    time.sleep(0.2)
    assert starter.connection() == slow

    busy.unlink()
    wait_for(lambda: starter.connection() != slow and starter.state().ready)
    assert starter.slowness() == ""


def test_without_a_compiler_the_administrator_is_told_that_the_slow_build_runs(serve, admin_client):
    serve()
    assert "Install a C++ compiler" in admin_client.get("/admin/").text


def test_a_build_that_fails_leaves_the_slow_one_running_and_a_log(serve, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setattr(server.shutil, "which", lambda name: name == "c++")
    monkeypatch.setattr(starter_build, "_commands", lambda work: [["sh", "-c", "echo No space left; exit 1"]])
    serve()
    wait_for(lambda: "could not be built" in starter.slowness())
    assert starter_build.log().read_text() == "No space left\n"


def test_without_a_conda_tool_the_first_message_waits_for_the_build(serve, monkeypatch):
    def no_tool(prefix, package):
        raise OperatorError("No conda tool.")

    def build(on_progress):
        on_progress(0.5)
        seen.append(starter.state())
        return install(starter_build.program())

    seen = []
    monkeypatch.setattr(conda, "install", no_tool)
    monkeypatch.setattr(starter_build, "is_possible", lambda: True)
    monkeypatch.setattr(starter_build, "build", build)
    serve()
    assert (seen[0].message[:18], seen[0].progress, starter.slowness()) == ("Building llama.cpp", 0.5, "")


def test_a_build_for_another_processor_is_thrown_away(tmp_path):
    (tmp_path / "llama-server").unlink()
    built = install(starter_build.program())
    built.write_text("#!/bin/sh\nulimit -c 0; kill -ILL $$")
    server.run()
    assert starter.state().error
    assert not built.exists()


def test_a_failure_is_shown_for_a_while_and_then_tried_again(monkeypatch):
    monkeypatch.setattr(config, "STARTER_MODEL", "/no/such/file.gguf")
    server.run()

    starter.request_start()
    assert starter.state().error

    monkeypatch.setattr(starter, "RETRY_SECONDS", 0)
    starter.request_start()
    assert not starter.state().error


def test_a_request_that_no_site_answers_becomes_an_error():
    starter.request_start()
    os.utime(files.wanted(), (0, 0))

    assert "multimind serve" in starter.state().error


def test_it_is_unavailable_without_llama_cpp_a_conda_tool_or_a_compiler(tmp_path, monkeypatch):
    assert starter.available()
    (tmp_path / "llama-server").unlink()
    for name in ("MAMBA_EXE", "CONDA_EXE"):
        monkeypatch.delenv(name, raising=False)

    assert not starter.available()


def test_only_the_default_model_falls_back_to_the_smaller_one(monkeypatch, settings):
    def unreachable(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(weights, "hf_hub_download", unreachable)
    converted = settings.CACHE_DIR / "starter" / "SmolLM2-135M-Instruct.gguf"
    converted.parent.mkdir(parents=True)
    converted.touch()

    monkeypatch.setattr(config, "STARTER_MODEL", "")
    fallback = weights.StarterWeights(converted, supports_tools=False, sampling=weights.FALLBACK_SAMPLING)
    assert weights.fetch(lambda *_: None) == fallback
    monkeypatch.setattr(config, "STARTER_MODEL", "someone/model/chosen.gguf")
    with pytest.raises(OperatorError, match="someone/model could not be downloaded"):
        weights.fetch(lambda *_: None)
