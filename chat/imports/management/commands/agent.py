from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.db.models import Q
from watchfiles import watch

from chat.imports.folders import REFUSED, Change, agent_pull, agent_push, files_in
from identities.agents.services import agent_create
from identities.models import Agent
from multimind.accounts.models import User


class Command(BaseCommand):
    help = "Keeps an agent's files in a folder: pull writes them there, and push saves them on the site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["pull", "push"])
        parser.add_argument("agent", help="its name or id")
        parser.add_argument("folder", nargs="?", type=Path, help="by default, a folder of the agent's name")
        parser.add_argument("--user", help="its owner, when several people have an agent of that name")
        parser.add_argument("--create", action="store_true", help="with push and --user: make the agent if it is new")
        parser.add_argument("--delete", action="store_true", help="also delete the files that the other side lacks")
        parser.add_argument("--watch", action="store_true", help="with push: go on, and apply each save")

    def handle(self, *args: Any, action: str, folder: Path | None, delete: bool, **options: Any) -> None:
        if action == "pull" and (options["watch"] or options["create"]):
            raise CommandError("--watch and --create go with push.")
        folder = (folder or Path(options["agent"].replace("/", "-"))).resolve()
        if action == "push" and not files_in(folder):
            raise CommandError(f"{folder} holds none of an agent's files, such as AGENTS.md.")
        owner, agent = self.find(options["agent"], options["user"], options["create"])
        try:
            if action == "pull":
                changes = self.report(agent_pull(agent=agent, folder=folder, delete=delete))
            else:
                changes = self.report(agent_push(user=owner, agent=agent, folder=folder, delete=delete))
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}") from None
        if not changes:
            self.stdout.write("Nothing has changed.")
        if options["watch"]:
            self.follow(owner, agent, folder, delete)
        elif any(outcome == REFUSED for outcome, _path in changes):
            raise CommandError("Some files were refused.")

    def find(self, name: str, username: str | None, create: bool) -> tuple[User, Agent]:
        people = User.objects.filter(username__iexact=username) if username else User.objects.all()
        if not people.exists():
            raise CommandError(f"There is no person named {username}.")
        found = list(Agent.objects.filter(Q(name__iexact=name) | Q(id__iexact=name), owner__in=people))
        if not found and create and username:
            found = [agent_create(user=people.get(), name=name[:100], onboarding=False)]
        if len(found) > 1:
            choices = ", ".join(f"{agent.pk} ({agent.owner})" for agent in found)
            raise CommandError(f"Several agents are named {name}. Add --user, or give one of these ids: {choices}")
        if not found or not found[0].owner:
            raise CommandError(f"There is no agent named {name}. To make it, push with --create and --user.")
        return found[0].owner, found[0]

    def follow(self, owner: User, agent: Agent, folder: Path, delete: bool) -> None:
        self.stdout.write(f"Watching {folder}. Press Ctrl+C to stop.")
        self.stdout.flush()
        for changes in watch(folder, raise_interrupt=False):
            if not Agent.objects.owned_by(owner).filter(pk=agent.pk).exists():
                raise CommandError("The agent has been deleted.")
            saved = [Path(path) for _change, path in changes]
            self.report(agent_push(user=owner, agent=agent, folder=folder, delete=delete, only=saved))
            connection.close()  # the next save may be hours away

    def report(self, changes: Iterable[Change]) -> list[Change]:
        changes = list(changes)
        for outcome, path in changes:
            (self.stderr if outcome == REFUSED else self.stdout).write(f"{outcome} {path}")
        self.stdout.flush()
        return changes
