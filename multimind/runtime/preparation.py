"""What happens once at each start, before the site serves."""

from django.db import connection

from multimind.privacy import ledger
from multimind.privacy.erasure import replay_ledger
from multimind.runtime import schema


def prepare() -> None:
    schema.migrate()
    # Replaying here too covers a restore that was cut short, or that was made with other tools.
    replay_ledger()
    ledger.mirror()
    connection.close()


def announce(address: str | None) -> None:
    """Prints where the site is. A worker by itself has no address."""
    print(f"MultiMind is running at {address}" if address else "MultiMind's worker is running.", flush=True)
    connection.close()
