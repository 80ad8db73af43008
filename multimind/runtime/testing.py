"""Runs the test suite on a throwaway Postgres, apart from any real site on this machine."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from multimind import config
from multimind.system import postgres
from multimind.system.output import OperatorError, hand_over
from multimind.system.postgres.cluster import Cluster

CHECKOUT = Path(__file__).resolve().parents[2]
SITE_VARIABLES = ("MULTIMIND_", "OPENAI_", "DATABASE_URL", "DJANGO_SETTINGS_MODULE")


def run_tests(arguments: list[str]) -> int:
    if not (CHECKOUT / "tests" / "conftest.py").exists():
        raise OperatorError("The tests are not part of the installed package. Use `./run test` in a checkout.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="multimind-test-")))
        folder.chmod(0o711)
        if not config.EXTERNAL_DATABASE_URL:
            stack.enter_context(Cluster(folder, config.CACHE_DIR, durable=False).running())
        environment = {name: value for name, value in os.environ.items() if not name.startswith(SITE_VARIABLES)} | {
            "DATABASE_URL": config.EXTERNAL_DATABASE_URL or postgres.url_of(folder),
            "MULTIMIND_DATA_DIR": str(folder / "data"),
            "MULTIMIND_CACHE_DIR": str(config.CACHE_DIR),
        }
        return hand_over(subprocess.Popen([sys.executable, "-m", "pytest", *arguments], cwd=CHECKOUT, env=environment))
