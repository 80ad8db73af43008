"""What a turn costs the database."""

from contextlib import contextmanager

import psycopg

from tests.jobs import run_jobs

MOST_STATEMENTS = 21
# What is kept local; the lock, the check and the record before sending; the hidden words; the check before saving.
FOR_THE_WAY_OUT = 6
# These go by the clock, for all running replies at once.
TIMED = ("heartbeat_at = now()", 'FROM "privacy_erasure"')


@contextmanager
def statements(monkeypatch):
    """Every statement, on any thread's connection."""
    made, execute = [], psycopg.Cursor.execute

    def recording(cursor, statement, *arguments, **options):
        if statement and not any(each in statement for each in TIMED):
            made.append(statement)
        return execute(cursor, statement, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(psycopg.Cursor, "execute", recording)
        yield made


def test_a_turn_with_a_profile_and_recall_makes_few_statements(ann, start, set_profile, model, monkeypatch):
    ann.stand_ins = True
    ann.save()
    set_profile({"name": "Ann"})
    start().say("My dog Rex is a greyhound.")
    run_jobs()
    chat = start()
    for message in ("Is my greyhound fast?", "And what does my greyhound eat?"):
        model.reply("He is fine.", pause=0.05)
        with statements(monkeypatch) as made:
            chat.say(message)
        assert "is a greyhound" in model.sent
        assert len(made) <= MOST_STATEMENTS + FOR_THE_WAY_OUT
