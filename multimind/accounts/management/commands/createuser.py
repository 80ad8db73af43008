from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from multimind.accounts.keys import key_create
from multimind.accounts.people import password_path, person_create
from multimind.errors import explain

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


class Command(BaseCommand):
    help = "Adds a person, and prints the link with which they choose a password."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="make them an administrator")
        parser.add_argument("--api-key", action="store_true", help="print an API key as the last line")

    @transaction.atomic
    def handle(self, *, name: str, admin: bool, api_key: bool, **options: Any) -> None:
        try:
            user = person_create(username=name, administrator=admin)
        except ValidationError as error:
            raise CommandError(explain(error)) from None
        self.stdout.write(f"Added {user.username}. This link sets their password:")
        self.stdout.write((settings.SITE_URL or DEFAULT_ADDRESS).rstrip("/") + password_path(user))
        if api_key:
            _, secret = key_create(user=user, name="createuser")
            self.stdout.write(f"Their API key, shown only now:\n{secret}")
