"""Doing again, after a restore, what the ledger holds and the backup has not seen."""

from dataclasses import dataclass
from importlib import import_module

from django.conf import settings
from django.db import transaction

from multimind.database.choices import CHOICES
from multimind.database.locks import erasing
from multimind.privacy import ledger
from multimind.privacy.deletions import request_withdraw
from multimind.privacy.erasure import carry_out
from multimind.privacy.models import Choice, DeletionRequest, Erasure
from multimind.privacy.scopes import Scope


@dataclass(frozen=True)
class Repeated:
    erasures: int
    choices: int


def replay_ledger() -> Repeated:
    """Repeats the missing erasures and choices, in the order in which they were made."""
    for request in DeletionRequest.objects.open().filter(pk__in=ledger.cancellations()):
        request_withdraw(person_id=request.person_id, request_id=request.pk)
    known = {*Erasure.objects.values_list("id", flat=True), *Choice.objects.values_list("id", flat=True)}
    erasures = [erasure for erasure in ledger.read() if erasure.id not in known]
    choices = [choice for choice in ledger.read_choices() if choice.id not in known]
    if choices:
        import_module(settings.ROOT_URLCONF)  # which reaches every service, and so declares every choice
    missing: list[Erasure | Choice] = [*erasures, *choices]
    for line in sorted(missing, key=lambda line: line.created_at):
        with transaction.atomic():
            if isinstance(line, Choice):
                CHOICES[line.name](**line.arguments)
            else:
                _erase_again(line)
            line.save()
    return Repeated(len(erasures), len(choices))


def _erase_again(erasure: Erasure) -> None:
    """Erases what was asked for, and then whatever else had gone, such as a fact's earlier wording.

    The receipt stays as it was given. Where the ledger has none, the new one says that it counts only this repeat.
    """
    if scope := ledger.scope_of(erasure):
        with erasing(scope.user.pk):
            receipt = carry_out(scope)
            if erasure.taken:
                carry_out(Scope(scope.user, items=ledger.ids_by_kind(erasure.taken)))
        erasure.receipt = erasure.receipt or erasure.heading | receipt | {"repeated": True}
