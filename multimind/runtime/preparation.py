"""What happens once at each start, before the site serves."""

from django.db import connection

from multimind.accounts.invitations import first_administrator_path
from multimind.llm import embedders
from multimind.privacy import ledger
from multimind.privacy.replay import replay_ledger
from multimind.runtime import schema
from multimind.system.output import say


def prepare() -> None:
    schema.migrate()
    # Replaying here too covers a restore that was cut short, or that was made with other tools.
    replay_ledger()
    ledger.mirror()
    try:
        embedders.fetch()
    except embedders.EmbedderError as error:
        say(f"Recall goes by keywords alone for now. {error}")
    connection.close()


def announce(address: str | None) -> None:
    """Prints where the site is. A worker by itself has no address."""
    print(f"MultiMind is running at {address}" if address else "MultiMind's worker is running.", flush=True)
    if address and (path := first_administrator_path()):
        print(f"Create the first administrator with this one-time link: {address}{path}", flush=True)
    connection.close()
