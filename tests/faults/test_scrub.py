"""A scrub on a real site, judged by the bytes in its files."""

import subprocess
import sys
from uuid import uuid4

import psycopg
import pytest

from multimind.system import postgres
from tests.site import MANAGE, wait_for

HAND_OVER = """
    CREATE ROLE tenant LOGIN; ALTER DATABASE multimind OWNER TO tenant;
    DO $$ DECLARE name text; BEGIN
        FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
            EXECUTE format('ALTER TABLE %I OWNER TO tenant', name);
        END LOOP;
    END $$
"""
GRANTS = """
    GRANT pg_checkpoint, pg_monitor TO tenant;
    GRANT EXECUTE ON FUNCTION pg_switch_wal(), pg_ls_dir(text), pg_stat_file(text, boolean) TO tenant
"""


@pytest.fixture(scope="module")
def port(site):
    return site.serve().port


@pytest.fixture
def sql(site, port):
    with psycopg.connect(postgres.url_of(site.data_dir), autocommit=True) as session:
        yield session.execute


@pytest.fixture
def erased(person, port, sql):
    """A word that was said, sampled as release 1.0 would have, written to disk, and erased."""
    word = f"zq{uuid4().hex}"
    agent = person.call(port, "POST", "agents/", name="Pip", prompt="Be brief.")["id"]
    messages = [{"role": role, "content": f"I have {word}."} for role in ("user", "assistant") * 5]
    conversation = person.call(port, "POST", "conversations/", agent=agent, title=word, messages=messages)["id"]
    wait_for(lambda: sql("SELECT FROM memory_event WHERE said LIKE %s", [f"%{word}%"]).rowcount == 5)
    sql("ALTER TABLE chat_message ALTER content SET STATISTICS -1; ANALYZE chat_message")
    sql("CHECKPOINT")  # recycles a log file, with the word in it
    sql("SELECT pg_switch_wal()")
    sql("CHECKPOINT")
    person.call(port, "POST", "deletion-requests/", scope="agent", agent=agent)
    wait_for(lambda: not sql("SELECT FROM chat_conversation WHERE id = %s", [conversation]).rowcount)
    return word


def files_with(site, word):
    command = ["grep", "-RlasF", "-D", "skip", word, site.folder]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def receipt(person, port):
    return person.call(port, "GET", "receipts/")["results"][0]


def test_after_a_killed_scrub_the_next_leaves_no_file_with_the_word(site, person, port, sql, erased):
    [(table,)] = sql("SELECT pg_relation_filepath('chat_message')")
    stray = (site.data_dir / "postgres" / table).with_name("4000000000")
    stray.write_text(erased)  # as a crash of Postgres leaves a half-made copy
    assert any("pg_wal" in file for file in files_with(site, erased))

    sql("BEGIN; LOCK chat_message IN ACCESS SHARE MODE")
    with subprocess.Popen([sys.executable, MANAGE, "scrub"], env=site.env) as killed:
        wait_for(lambda: sql("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        assert person.call(port, "GET", "conversations/?q=anything")["results"] == []  # it waits, and is answered
        killed.kill()
    sql("COMMIT")
    assert receipt(person, port)["scrubbed_at"] is None

    assert "Scrubbed." in site.run("scrub")

    assert files_with(site, erased) == [] and receipt(person, port)["scrubbed_at"]
    assert ("interrupted",) in sql("SELECT problem FROM upkeep_scrub").fetchall()


def test_a_plain_owner_does_what_it_may_and_the_documented_grants_allow_the_rest(site, person, port, sql, erased):
    tenant = {"DATABASE_URL": postgres.url_of(site.data_dir).replace("//multimind@", "//tenant@")}
    sql(HAND_OVER)

    partly = site.attempt("scrub", **tenant)

    assert partly.returncode == 0 and "pg_checkpoint" in partly.stdout, partly.stderr
    assert receipt(person, port)["scrub_remaining"] == ["wal", "stray_files"]
    assert all("pg_wal" in file for file in files_with(site, erased))

    sql(GRANTS)
    assert "Scrubbed." in site.attempt("scrub", **tenant).stdout
    assert files_with(site, erased) == [] and receipt(person, port)["scrub_remaining"] == []
