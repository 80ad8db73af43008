import json
import os
import re
import signal

import pytest

from tests.site import is_alive, new_site, wait_for

# Too long for a socket, and awkward in every other way.
DATA_DIR = "我的 数据, it's 100% " + "long" * 20


@pytest.fixture(scope="module")
def site():
    with new_site(DATA_DIR, MULTIMIND_LOG_LEVEL="info", MULTIMIND_LOG_FORMAT="json") as site:
        yield site


@pytest.fixture
def server(site):
    """The site, running. Starting is slow, so a test that leaves it up passes it on."""
    running = [server for server in site.servers if server.process.poll() is None]
    server = running[0] if running else site.serve()
    wait_for(lambda: server.is_healthy() and server.children("worker"))
    return server


def test_the_first_administrators_link_is_printed_and_kept_out_of_the_log(server):
    path = re.search(rf"one-time link: http://127.0.0.1:{server.port}(\S+)", server.output())[1]

    assert server.request("GET", f"{path}?q=lisbon")[0] == 302

    wait_for(lambda: "token>" in server.output())
    assert server.output().count(path) == 1
    assert "lisbon" not in server.output()
    entries = [json.loads(line) for line in server.output().splitlines() if line.startswith("{")]
    assert {"method": "GET", "route": "/healthz", "status": 200}.items() <= entries[0].items()


def test_secrets_are_closed_to_other_users(site, server):
    for name in ("secret-key", "postgres"):
        assert (site.data_dir / name).stat().st_mode & 0o077 == 0


def test_the_database_knows_letters_beyond_ascii(site, server):
    assert site.sql("SELECT 'École Ω' ILIKE 'éCOLE ω'") == "t"


def test_postgres_logs_no_text_of_a_failed_statement(site, server):
    assert "lisbon" in site.attempt("psql", "-c", "SELECT 'lisbon'::uuid").stderr
    assert "lisbon" not in (site.data_dir / "postgres.log").read_text()


def test_a_second_site_on_the_same_data_is_refused(site, server):
    assert "already running" in site.refusal("serve", "--port", 0)
    assert server.is_healthy()


def test_a_busy_port_is_named(site, server):
    elsewhere = str(site.folder / "other")
    assert f"Port {server.port} is in use" in site.refusal("--port", server.port, MULTIMIND_DATA_DIR=elsewhere)


def test_a_killed_worker_and_web_process_come_back(server):
    killed = server.children()
    for pid in killed:
        os.kill(pid, signal.SIGKILL)

    wait_for(lambda: len(set(server.children()) - set(killed)) == 2)
    assert server.is_healthy()


def test_the_site_recovers_from_a_killed_postgres(site, server):
    key, killed = site.person("ann"), site.postgres_pid()

    os.kill(killed, signal.SIGKILL)

    wait_for(lambda: site.postgres_pid() not in (killed, None) and server.is_healthy())
    assert server.request("GET", "/api/v1/me/", key=key)[0] == 200
    site.sql(
        "INSERT INTO procrastinate_jobs (queue_name, task_name, args, status)"
        """ VALUES ('cut', 'builtin:procrastinate.builtin_tasks.remove_old_jobs', '{"max_hours": 9999}', 'doing')"""
    )
    wait_for(lambda: site.sql("SELECT count(*) FROM procrastinate_jobs WHERE queue_name = 'cut'") == "0")


def test_a_killed_site_leaves_only_postgres_which_the_next_adopts_and_stops(site, server):
    children, postgres = server.children(), site.postgres_pid()

    server.kill()

    wait_for(lambda: not any(map(is_alive, children)))
    again = site.serve()
    wait_for(lambda: again.is_healthy() and again.children("worker"))
    assert site.postgres_pid() == postgres
    started = [postgres, *again.children()]
    assert again.stop() == 0
    wait_for(lambda: not any(map(is_alive, started)), seconds=5)


def test_web_processes_and_workers_run_apart(site):
    for server in site.servers:
        server.stop()

    web = site.serve("--only", "web", "--processes", "2")
    worker = site.serve("--only", "worker")

    assert (len(web.children("web")), web.children("worker"), worker.children("web")) == (2, [], [])
    worker.stop()
    assert web.is_healthy()
    web.stop()
    assert site.postgres_pid() is None
