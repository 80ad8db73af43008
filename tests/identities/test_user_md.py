import pytest
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st

from identities import labels, seeds
from identities.profiles.fields import WELL_KNOWN
from identities.profiles.user_md import parse, render
from tests.identities import markdown

BLANK_ENGLISH = """---
title: "A template"
---

# USER.md - The person

_Fill this in as you get to know them._

- **Name:**
- **What to call them:** (your name)
- **Pronouns:** _(optional)_
- **Timezone:** *(tbd)*

<!-- Keep it
short. -->

## Context

_(Interests? Projects?)_

---

Remember that you are getting to know someone, not building a dossier.
"""
BLANK_CHINESE = """# USER.md - 这个人

_边聊边补充。_

- **姓名：** （待填写）
- **代词：** _（可选）_
- **时区：**

## 背景

_（兴趣？项目？）_

---

你是在认识一个人，不是在建立档案。
"""
BLANK_DIRECTIVES = """# USER.md

Store stable user preferences here.

Use one directive per entry:

```md
- Prefer an example.
```

- Begin each directive with a verb.

## Directives

- Prefer ...

## Related

- [Workspace](/concepts/agent-workspace)
"""


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.dictionaries(markdown.labels | st.sampled_from(list(WELL_KNOWN)), markdown.values, max_size=4), st.booleans())
def test_a_profile_is_read_back_exactly(fields, chinese):
    assert list(parse(render(fields, chinese=chinese)).items()) == list(fields.items())


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("- **Name:** Ann", {"name": "Ann"}),
        ("- **Name**: Ann", {"name": "Ann"}),
        ("- Name: 张三", {"name": "张三"}),
        ("* **name:** Ann", {"name": "Ann"}),
        ("\ufeff名字：张三\r\n", {"name": "张三"}),
        ("- **称呼：** 老张", {"address_as": "老张"}),
        ("- **Preferred address**: Annie", {"address_as": "Annie"}),
        ("- **职业**：医生", {"occupation": "医生"}),
        ("- **时区：** UTC+8（东八区）", {"timezone": "UTC+8（东八区）"}),
        ("- **Location:** Leeds: the north", {"Location": "Leeds: the north"}),
        ("- **婚姻：** （未婚）", {"婚姻": "（未婚）"}),
        ("- **Notes:**\n    - tea\n    - no calls", {"notes": "- tea\n- no calls"}),
        ("- **Notes:** one\n\n  two\n\n- Age: 3", {"notes": "one\n\ntwo", "age": "3"}),
    ],
)
def test_labels_are_read_as_people_write_them(line, fields):
    assert parse(line) == fields


@pytest.mark.parametrize(
    "blank", [BLANK_ENGLISH, BLANK_CHINESE, BLANK_DIRECTIVES, render({}), render({}, chinese=True)]
)
def test_a_blank_template_says_nothing_of_the_person(blank):
    assert parse(blank) == {}


def test_a_filled_template_keeps_only_what_was_filled_in():
    assert parse(BLANK_CHINESE.replace("（待填写）", "张三")) == {"name": "张三"}
    assert parse(BLANK_DIRECTIVES.replace("Prefer ...", "Be brief.")) == {"background": "## Directives\n- Be brief."}


def test_the_persons_prose_is_all_kept():
    text = "# Me\n\n## 背景\n我在医院为病人建立档案。\n*Really.*\n\n## Goals\n1. Run\n\n## Notes\nNo calls."
    assert parse(text) == {
        "background": "我在医院为病人建立档案。\n*Really.*\n\n## Goals\n1. Run",
        "notes": "No calls.",
    }


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_our_identity_template_has_no_name_yet(language):
    with translation.override(language):
        assert labels.labelled_values(seeds.template("IDENTITY.md")) == {}


def test_a_placeholder_on_the_next_line_is_empty():
    assert labels.labelled_values("- **名称：**\n  _（起个名字）_\n- **风格：**\n  温和") == {"风格": "温和"}
