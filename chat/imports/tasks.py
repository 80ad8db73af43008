from uuid import UUID

from django.utils import timezone, translation
from procrastinate.contrib.django import app

from chat.imports.models import Import
from chat.imports.running import import_run
from chat.imports.undoing import additions_erase
from multimind.database.jobs import RETRY


@app.task(name="imports.run", retry=RETRY)
def run_import(user_id: str, import_id: str, language: str) -> None:
    for run in Import.objects.filter(pk=import_id, user=UUID(user_id), status=Import.Status.PENDING):
        with translation.override(language), timezone.override(run.user.zone):
            import_run(run)


@app.task(name="imports.undo", retry=RETRY)
def undo_import(user_id: str, import_id: str) -> None:
    for run in Import.objects.filter(pk=import_id, user=UUID(user_id), status=Import.Status.UNDOING):
        additions_erase(run)
