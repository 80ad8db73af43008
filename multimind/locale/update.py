"""Brings the Chinese catalogue up to date with the code, and compiles it: python -m multimind.locale.update

Entries with the comment "library" reword Django, DRF or allauth, and are kept although our code does not mark them.
Needs GNU gettext, and polib from the `test` extra.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import polib
from django.core.management import call_command
from django.core.management.commands import makemessages

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ("chat", "identities", "memory", "multimind", "templates")
CATALOGUE = Path(__file__).resolve().parent / "zh_Hans/LC_MESSAGES/django.po"
LIBRARY = "library"


def extract() -> polib.POFile:
    """Every string that is marked now, untranslated. It works on a copy, because makemessages writes as it goes."""
    unwanted = shutil.ignore_patterns("__pycache__", "locale", "static", "*.py.txt")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for source in SOURCES:
            shutil.copytree(ROOT / source, source, ignore=unwanted)
        Path("locale").mkdir()
        call_command(makemessages.Command(), "--locale=zh_Hans", "--add-location=file", verbosity=0)
        return polib.pofile("locale/zh_Hans/LC_MESSAGES/django.po")


def refresh(catalogue: polib.POFile, marked: polib.POFile) -> None:
    """Leaves the marked strings and the libraries', sorted and without locations, so that diffs stay small."""
    known = {entry.msgid_with_context: entry for entry in catalogue}
    wanted = {key: entry for key, entry in known.items() if entry.tcomment == LIBRARY}
    for entry in marked:
        entry.occurrences = []
        if entry.msgid_plural:
            entry.msgstr_plural = {0: ""}
        old = known.get(entry.msgid_with_context)
        if old and old.msgid_plural == entry.msgid_plural:
            entry.msgstr, entry.msgstr_plural, entry.fuzzy = old.msgstr, old.msgstr_plural, old.fuzzy
        wanted[entry.msgid_with_context] = entry
    catalogue[:] = [wanted[key] for key in sorted(wanted)]


def main() -> None:
    catalogue = polib.pofile(str(CATALOGUE), wrapwidth=0)
    refresh(catalogue, extract())
    catalogue.save()
    catalogue.save_as_mofile(str(CATALOGUE.with_suffix(".mo")))
    if missing := [entry.msgid for entry in catalogue if not entry.translated()]:
        sys.exit("\n".join([f"Translate these in {CATALOGUE}, then run this again:", *missing]))


if __name__ == "__main__":
    main()
