"""Times the erasure of a very large account while someone else keeps chatting."""

import time
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from chat.benchmarks.chatter import Chatter, fill
from chat.benchmarks.synthetic import newcomer
from multimind.privacy.erasure import erase
from multimind.privacy.models import Level
from multimind.privacy.scopes import Scope


class Command(BaseCommand):
    help = "Fills a new account, then times its erasure while another person chats. Run it with the site stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--turns", type=int, default=100_000)

    def handle(self, *args: Any, turns: int, **options: Any) -> None:
        if turns < 1:
            raise CommandError("--turns must be at least 1.")
        with newcomer() as (leaver, agent), newcomer() as stayer:
            self.stdout.write(f"Loading {turns:,} turns…")
            fill(leaver, agent, turns)
            with Chatter(*stayer) as chatter:
                started = time.perf_counter()
                receipt = erase(Scope(leaver, Level.ACCOUNT)).receipt
                seconds = time.perf_counter() - started
        counts = ", ".join(f"{kind} {count:,}" for kind, count in receipt["counts"].items())
        self.stdout.write(f"Erased in {seconds:.1f} s: {counts}. Left on checking again: {receipt['remaining']}.")
        self.stdout.write(chatter.report())
