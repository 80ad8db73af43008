import ast
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from procrastinate.contrib.django import app

from multimind.compat.names import MOVED
from tests.release import baseline

HERE = Path(__file__).parent
JOBS = {
    *(f"chat.schedule.{name}" for name in ("end_cut_replies", "expire_conversations", "start_heartbeats", "heartbeat")),
    *(f"chat.tasks.{name}" for name in ("archive_turns", "write_title", "write_summary")),
    *(f"memory.tasks.{name}" for name in ("embed", "resume_embedding", "analyse", "tend_insights")),
    *(f"multimind.privacy.tasks.{name}" for name in ("carry_out_deletion", "start_due_deletions")),
    *("multimind.accounts.tasks.sweep", "imports.run", "imports.undo"),
}


def test_the_functions_and_classes_of_the_release_still_import(release):
    released = baseline.read(release, "names.json")

    assert [(m, name) for m, names in released.items() for name in names if not hasattr(import_module(m), name)] == []


def test_an_old_name_is_the_very_thing_that_it_has_become():
    for old, new in MOVED.items():
        assert resolve_name(old) is resolve_name(new) or ":" not in old, old
    assert resolve_name("chat.branches:leaf") is resolve_name("chat.conversations.branches:leaf")


def test_the_jobs_of_the_release_keep_their_names():
    app.perform_import_paths()

    assert set(app.tasks) >= JOBS


def test_the_project_uses_no_old_name():
    def uses(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield node.module
                yield from (f"{node.module}{joint}{alias.name}" for alias in node.names for joint in ":.")

    folders = ("chat", "identities", "memory", "multimind", "tests")
    paths = [path for folder in folders for path in (HERE.parents[1] / folder).rglob("*.py")]

    assert [(str(path), name) for path in paths for name in uses(path) if name in MOVED] == []
