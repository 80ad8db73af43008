from typing import Any

from django.core.management.base import BaseCommand

from multimind.privacy.upkeep.models import Scrub
from multimind.privacy.upkeep.scrub import scrub_run
from multimind.system.output import OperatorError, say


class Command(BaseCommand):
    help = "Removes the bytes of erased data from the disk now. A running site's requests wait while it copies a table."

    def handle(self, *args: Any, **options: Any) -> None:
        say("Scrubbing the database's files")
        scrub = scrub_run(Scrub())
        if scrub.problem:
            raise OperatorError(f"The scrub did not finish, so no receipt was stamped. {scrub.explanation}")
        if scrub.remaining:
            self.stdout.write(f"Scrubbed in part. These steps remain, and receipts say so ({scrub.erasures:,}):")
            self.stdout.write("\n".join(f"- {remedy}" for remedy in scrub.remedies))
        else:
            self.stdout.write(f"Scrubbed. Receipts stamped: {scrub.erasures:,}.")
