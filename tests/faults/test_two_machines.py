"""Two web processes and two workers on one Postgres, behind a real nginx."""

import os
import shutil
import subprocess
import threading

import pytest

from tests.site import free_port, request, wait_for

CONFIGURATION = """
    daemon off; master_process off; pid nginx.pid; events {{}}
    http {{
        access_log off;
        client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
        upstream multimind {{ server 127.0.0.1:{first}; server 127.0.0.1:{second}; }}
        server {{
            listen 127.0.0.1:{port};
            location / {{ proxy_pass http://multimind; proxy_http_version 1.1; proxy_set_header Host $http_host; }}
        }}
    }}
"""


@pytest.fixture(scope="module")
def port(site, person):
    """Requests to it go to the two web processes in turn."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not nginx:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    webs = [site.serve("--only", "web") for _ in range(2)]
    for _ in range(2):
        site.serve("--only", "worker")
    port, file = free_port(), site.folder / "nginx.conf"
    file.write_text(CONFIGURATION.format(port=port, first=webs[0].port, second=webs[1].port))
    with subprocess.Popen([nginx, "-p", site.folder, "-c", file, "-e", "stderr"]) as proxy:
        try:
            wait_for(lambda: request(port, "GET", "/healthz")[0] == 200)
            yield port
        finally:
            proxy.terminate()


def test_a_reply_started_on_one_is_followed_on_the_other(port, person, model):
    agent, conversation = person.start_conversation(port)
    model.reply("one two", when="Count.", hold=(release := threading.Event()))
    with person.stream(port, "POST", f"conversations/{conversation}/messages/", content="Count.", stream=True) as own:
        assert next(own) == {"delta": "one"}, "nginx must not hold words back"
        path = f"messages/{person.last_message(port, conversation)['id']}/events/"
        with person.stream(port, "GET", path) as first, person.stream(port, "GET", path) as second:
            assert next(first) == next(second) == {"delta": "one"}
            release.set()
            assert {list(events)[-1]["message"]["content"] for events in (own, first, second)} == {"one two"}
    wait_for(lambda: person.call(port, "GET", "me/")["pending_jobs"] == 0)
    assert len(person.call(port, "GET", f"agents/{agent}/memories/")["results"]) == 1


def test_a_reply_is_stopped_from_the_other(port, person, model):
    _agent, conversation = person.start_conversation(port)
    model.reply("one two", when="Count.", hold=threading.Event())
    with person.stream(port, "POST", f"conversations/{conversation}/messages/", content="Count.", stream=True) as own:
        next(own)
        reply = person.last_message(port, conversation)
        person.call(port, "GET", "me/")  # an even number of requests, so that the next reaches the other process
        stopped = person.call(port, "POST", f"messages/{reply['id']}/stop/")
    assert (stopped["status"], stopped["content"]) == ("stopped", "one")


def test_a_saved_file_applies_in_both(port, person, model):
    agent, conversation = person.start_conversation(port)
    for soul in ("Cheerful.", "Gloomy."):
        person.call(port, "PUT", f"agents/{agent}/files/SOUL.md", content=soul)
        for _process in range(2):
            person.call(port, "POST", f"conversations/{conversation}/messages/", content="Hi.")
            assert soul in model.sent
