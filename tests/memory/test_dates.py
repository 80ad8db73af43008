from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.dates import without_dates

TODAY = date(2024, 3, 13)  # a Wednesday


def periods(text):
    return [f"{period.first} {period.last}" for period in without_dates(text, TODAY)[1]]


@pytest.mark.parametrize(
    ("texts", "first", "last"),
    [
        (
            "8 May 2023|May 8th, 2023|the 8th of May,2023|2023-05-08|2023年5月8日|去年五月八号",
            "2023-05-08",
            "2023-05-08",
        ),
        ("February 2024|Feb, 2024|2024年2月|今年二月|last month|上个月|a month ago", "2024-02-01", "2024-02-29"),
        ("yesterday|last night|昨天|我昨晚没睡", "2024-03-12", "2024-03-12"),
        ("the day before yesterday|2 days ago|前天|两天前|on Monday|这周一", "2024-03-11", "2024-03-11"),
        ("last week|上周|上个星期|上礼拜", "2024-03-04", "2024-03-10"),
        ("two weeks ago|上上周", "2024-02-26", "2024-03-03"),
        ("last Friday|上周五", "2024-03-08", "2024-03-08"),
        ("last weekend|上周末", "2024-03-09", "2024-03-10"),
        ("the past three days|最近三天|前几天", "2024-03-10", "2024-03-13"),
        ("last summer|summer 2023|去年夏天", "2023-06-01", "2023-08-31"),
        ("last year|in 2023|去年|2023年", "2023-01-01", "2023-12-31"),
        ("二十一天前", "2024-02-21", "2024-02-21"),
    ],
)
def test_ways_to_name_a_period(texts, first, last):
    assert {text: periods(text) for text in texts.split("|")} == {t: [f"{first} {last}"] for t in texts.split("|")}


@pytest.mark.parametrize("text", ["2 May", "5月2日"])
def test_a_date_without_a_year_may_be_any_years(text):
    assert {"2021-05-02 2021-05-02", "2023-05-02 2023-05-02"} <= set(periods(text))


@pytest.mark.parametrize(
    "text", ["May I march on?", "31 February 2023", "room 2023", "晚上月亮很圆", "13月", "April's dog"]
)
def test_what_is_not_a_date(text):
    assert periods(text) == []


@pytest.mark.parametrize("name", ["April", "May", "June", "August", "Jan"])
@pytest.mark.parametrize(
    "text",
    ["What did {} say?", "{} is my sister", "a photo of {}", "I sat in {}’s car", "I rang {} 3 times", "{}说了什么"],
)
def test_a_name_is_not_a_month(name, text):
    rest, found = without_dates(text.format(name), TODAY)
    assert (name.lower() in rest, found) == (True, [])


def test_a_name_keeps_the_date_beside_it():
    assert periods("I met June 2 days ago") == ["2024-03-11 2024-03-11"]
    assert periods("Where did I meet April last year?") == ["2023-01-01 2023-12-31"]


@pytest.mark.parametrize(
    "text", ["in June", "last June", "the end of June", "mid-June", "in June last year", "June 2023"]
)
def test_a_month_that_could_be_a_name_is_told_by_its_neighbours(text):
    assert "2023-06-01 2023-06-30" in periods(text)


PIECES = ["0", "9", "31", "999", "2023", "十", "二", "几", "年", "月", "日", "天", "前", "上", "周", "今", "-", " "]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "last ", "may ", " years ago", "few"])), st.dates())
def test_any_text_on_any_day_gives_ordered_periods(pieces, today):
    assert all(period.first <= period.last for period in without_dates("".join(pieces), today)[1])
