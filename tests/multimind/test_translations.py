import os
import re
import shutil
from collections import Counter
from pathlib import Path

import allauth
import django
import polib
import pytest
import rest_framework
from django.urls import reverse

from multimind.locale.update import CATALOGUE, LIBRARY, extract, refresh

UPDATE = "Run python -m multimind.locale.update"
PLACEHOLDER_OR_TAG = re.compile(r"%(?:\(\w+\))?[.\d]*[a-z%]|\{\w*\}|</?\w[^>]*>")
HAN = "[\u4e00-\u9fff]"


@pytest.fixture(scope="module")
def catalogue():
    return polib.pofile(str(CATALOGUE))


def chinese(entry):
    return entry.msgstr_plural[0] if entry.msgid_plural else entry.msgstr


def texts(entries):
    return {(entry.msgctxt, entry.msgid, entry.msgid_plural): chinese(entry) for entry in entries}


def test_every_marked_string_is_translated_and_none_is_left_over(catalogue):
    if not shutil.which("xgettext"):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Extracting strings needs GNU gettext on PATH: apt install gettext")
    fresh = polib.pofile(str(CATALOGUE))
    refresh(fresh, extract())
    assert [entry.msgid for entry in fresh if not entry.translated()] == [], UPDATE
    assert texts(fresh) == texts(catalogue), UPDATE


def test_translations_keep_their_placeholders_and_tags(catalogue):
    def parts(text):
        return Counter(PLACEHOLDER_OR_TAG.findall(text))

    assert [
        entry.msgid for entry in catalogue if parts(chinese(entry)) != parts(entry.msgid_plural or entry.msgid)
    ] == []


def test_the_compiled_catalogue_is_current(catalogue):
    assert texts(polib.mofile(str(CATALOGUE.with_suffix(".mo")))) == texts(catalogue), UPDATE


def test_translations_are_informal_with_full_width_punctuation(catalogue):
    slip = re.compile(f"您|{HAN}[,.:;?!()]|[,:;?!()]{HAN}")
    assert [text for text in map(chinese, catalogue) if slip.search(PLACEHOLDER_OR_TAG.sub("x", text))] == []


def test_reworded_library_strings_are_still_the_libraries(catalogue):
    # German, because the libraries' Chinese catalogues lack some of these.
    theirs = {
        entry.msgid
        for library in (allauth, django, rest_framework)
        for path in Path(library.__file__).parent.glob("**/locale/de/LC_MESSAGES/django.mo")
        for entry in polib.mofile(str(path))
    }
    assert {entry.msgid for entry in catalogue if entry.tcomment == LIBRARY} - theirs == set()


@pytest.mark.parametrize(
    ("setting", "browser", "heading"),
    [
        ("", "zh-CN,zh;q=0.9", "语言和时间"),
        ("", "en-GB", "Language and time"),
        ("zh-hans", "en-GB", "语言和时间"),
        ("en", "zh-CN", "Language and time"),
    ],
)
def test_a_page_follows_the_setting_or_else_the_browser(client, ann, setting, browser, heading):
    ann.language = setting
    ann.save()
    client.force_login(ann)
    assert heading in client.get("/settings/", headers={"Accept-Language": browser}).text


def test_our_wording_wins_over_a_librarys(client, ann):
    attempt = {"login": ann.username, "password": "not the password"}
    page = client.post(reverse("account_login"), attempt, headers={"Accept-Language": "zh-CN"})
    assert "用户名或密码不正确。" in page.text
    assert "您" not in page.text
