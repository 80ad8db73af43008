"""Finding the days that a text names, in English or Chinese: "8 May 2023", "last week", 5月2日, 上个月."""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from multimind.text import fold

MAX_PERIODS = 8
YEARS_BACK = 15  # how far a date without a year may lie


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


Reader = Callable[[re.Match[str], date], list[Period]]
_readers: list[tuple[re.Pattern[str], Reader]] = []


def without_dates(text: str, today: date) -> tuple[str, list[Period]]:
    """The rest of the text, and the periods that it names. A date without a year stands for each recent year's."""
    text = fold(text)
    found: list[list[Period]] = []
    for pattern, read in _readers:
        for match in (matches := list(pattern.finditer(text))):
            with suppress(ValueError, OverflowError):  # such as 31 February
                found.append(read(match, today))
        if matches:
            text = pattern.sub(" ", text)
    return text, [period for periods in found[:MAX_PERIODS] for period in periods]


def period_told_of(text: str, said_on: date) -> Period | None:
    """The nearest other day, week or month that a text names, as in "I moved house last week"."""

    def distance(period: Period) -> int:
        return abs((period.first - said_on).days)

    periods = without_dates(text, said_on)[1]
    others = [period for period in periods if period.days <= 31 and not period.first <= said_on <= period.last]
    return min((period for period in others if distance(period) < 366 * YEARS_BACK), key=distance, default=None)


def _reads(*patterns: str) -> Callable[[Reader], Reader]:
    """Registers a reader for these patterns. They are tried in this file's order, and each uses up its words."""

    def register(reader: Reader) -> Reader:
        _readers.extend((re.compile(pattern, re.ASCII), reader) for pattern in patterns)
        return reader

    return register


def _numbered(words: str, start: int = 1) -> dict[str, int]:
    return {word: number for number, group in enumerate(words.split(), start) for word in group.split("/")}


_MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep "
    "october/oct november/nov december/dec"
)
_WEEKDAYS = _numbered("monday/一 tuesday/二 wednesday/三 thursday/四 friday/五 saturday/六 sunday/日/天", 0)
_COUNTS = _numbered("one/a/an/一 two/couple/二/两 three/few/三/几 four/四 five/五 six/六 seven/七 eight/八 nine/九 ten")
_SEASONS = _numbered("spring/春 summer/夏 autumn/fall/秋 winter/冬")
UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_STEPS_BACK = _numbered("this/这/本/今/today/tonight last/past/上/去/昨/yesterday 上上/前/before 大前", 0)

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b\.?"
# The others are also names or verbs, and count as months only beside a number or after one of the leads.
_PLAIN_MONTH = "january|february|july|september|october|november|december"
_LEAD = (
    r"(?:in|during|since|last|this|every|throughout|early|late|mid"
    r"|(?:start|beginning|middle|end|rest|half|month|week|weekend|days?) of)[ -]"
)
_NOT_OWNING = r"(?!'s)"
_NOT_COUNTING = r"(?! (?:(?:minute|hour|day|week|month|year|time|dollar|euro|pound)s?)\b)"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SEASON = r"(?P<season>spring|summer|autumn|fall|winter)"
_WEEKDAY = r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_COUNT = r"(?:a )?(?P<count>\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|few|couple)(?: of)?"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_ZH_NUMBER = r"\d{1,3}|[一二两三四五六七八九十几]{1,3}"
_ZH_YEAR = rf"(?:{_YEAR}|(?P<back>[今去前]))\s*年\s*"
_ZH_UNIT = r"个?(?P<unit>天|周|星期|礼拜|月|年)"
_ZH_BACK = r"(?<![晚早马加以网路身])(?P<back>上上|上|这|本)个?"
ZH_WEEK = "(?:周|星期|礼拜)"


def number_of(word: str) -> int:
    tens, ten, ones = word.partition("十")
    if ten:
        return 10 * number_of(tens or "一") + number_of(ones or "0")
    return _MONTHS.get(word) or _COUNTS.get(word[0] if not word.isascii() else word) or int(word)


def _months(year: int, month: int, count: int = 1) -> Period:
    """That many whole months from this one on. `month` may run past either end of the year."""
    (first_year, first), (last_year, last) = (divmod(year * 12 + month - 1 + step, 12) for step in (0, count - 1))
    return Period(date(first_year, first + 1, 1), date(last_year, last + 1, monthrange(last_year, last + 1)[1]))


def period_from(today: date, unit: str, steps: int) -> Period:
    """The calendar day, week, month or year that many after the present one, or before it if `steps` is negative."""
    unit = UNITS.get(unit, unit)
    if unit == "year":
        return _months(today.year + steps, 1, 12)
    if unit == "month":
        return _months(today.year, today.month + steps)
    if unit == "week":
        monday = today + timedelta(7 * steps - today.weekday())
        return Period(monday, monday + timedelta(6))
    return Period(today + timedelta(steps), today + timedelta(steps))


def _years(match: re.Match[str], today: date) -> Iterator[int]:
    parts = match.groupdict()
    if parts.get("year"):
        yield int(parts["year"])
    elif parts.get("back"):
        yield today.year - _STEPS_BACK[parts["back"]]
    else:
        yield from range(today.year - YEARS_BACK, today.year + 1)


@_reads(
    rf"\b{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR}\b)?",
    rf"\b{_MONTH} (?:the )?{_DAY}{_NOT_COUNTING}(?:,? ?{_YEAR}\b)?",
    rf"(?:{_ZH_YEAR})?(?P<month>{_ZH_NUMBER})\s*月\s*(?P<day>{_ZH_NUMBER})\s*[日号]",
)
def _day(match: re.Match[str], today: date) -> list[Period]:
    month, day = number_of(match["month"]), number_of(match["day"])
    days = [date(year, month, day) for year in _years(match, today) if day <= monthrange(year, month)[1]]
    return [Period(day, day) for day in days]


@_reads(
    rf"\b{_MONTH},? (?:of )?{_YEAR}\b",
    rf"\b{_MONTH} of (?P<back>last|this) year\b",
    rf"\b(?:{_LEAD}|(?={_PLAIN_MONTH})){_MONTH} (?P<back>last|this) year\b",
    rf"\b{_YEAR}-(?P<month>\d\d)\b",
    rf"\b(?!this may){_LEAD}{_MONTH}{_NOT_OWNING}",
    rf"\b(?P<month>{_PLAIN_MONTH})\b{_NOT_OWNING}",
    rf"(?:{_ZH_YEAR})?(?P<month>{_ZH_NUMBER})\s*月",
)
def _month(match: re.Match[str], today: date) -> list[Period]:
    month = number_of(match["month"])
    return [_months(year, month) for year in _years(match, today) if 1 <= month <= 12]


@_reads(rf"\b{_SEASON},? (?:of )?{_YEAR}\b", rf"{_ZH_YEAR}的?(?P<season>[春夏秋冬])[天季]")
def _season(match: re.Match[str], today: date) -> list[Period]:
    """The three months of a season, as in the northern hemisphere."""
    return [_months(year, 3 * _SEASONS[match["season"]], 3) for year in _years(match, today)]


@_reads(rf"\blast {_SEASON}\b")
def _last_season(match: re.Match[str], today: date) -> list[Period]:
    seasons = (_months(today.year - back, 3 * _SEASONS[match["season"]], 3) for back in range(3))
    return [next(season for season in seasons if season.last < today)]


@_reads(rf"\b(?:in|of|during) {_YEAR}\b", rf"{_YEAR}\s*年")
def _year(match: re.Match[str], today: date) -> list[Period]:
    return [_months(int(match["year"]), 1, 12)]


@_reads(
    rf"\b(?:past|last) {_COUNT} {_UNIT}\b",
    rf"(?:最近|过去|这|前)(?P<count>{_ZH_NUMBER}){_ZH_UNIT}",
)
def _recent(match: re.Match[str], today: date) -> list[Period]:
    return [Period(period_from(today, match["unit"], -number_of(match["count"])).first, today)]


@_reads(rf"\b{_COUNT} {_UNIT} ago\b", rf"(?P<count>{_ZH_NUMBER})\s*{_ZH_UNIT}[以之]?前")
def _ago(match: re.Match[str], today: date) -> list[Period]:
    steps, leeway = number_of(match["count"]), match["count"] in ("few", "couple", "几")
    earliest, latest = (period_from(today, match["unit"], step - steps) for step in (-leeway, leeway))
    return [Period(earliest.first, latest.last)]


@_reads(rf"{_ZH_BACK}{ZH_WEEK}(?P<weekday>[一二三四五六日天])")
def _day_of_week(match: re.Match[str], today: date) -> list[Period]:
    day = period_from(today, "week", -_STEPS_BACK[match["back"]]).first + timedelta(_WEEKDAYS[match["weekday"]])
    return [Period(day, day)]


@_reads(rf"\b(?:last|past|on) {_WEEKDAY}\b")
def _last_weekday(match: re.Match[str], today: date) -> list[Period]:
    return [period_from(today, "day", (_WEEKDAYS[match["weekday"]] - today.weekday()) % 7 - 7)]


@_reads(r"\b(?:last|past|over the) weekend\b", "上个?周末")
def _last_weekend(match: re.Match[str], today: date) -> list[Period]:
    sunday = period_from(today, "week", -1).last
    return [Period(sunday - timedelta(1), sunday)]


@_reads(
    r"\bday (?P<back>before) yesterday\b",
    r"\b(?P<back>yesterday|today|tonight)\b",
    r"\b(?P<back>last|this) (?:night|morning|afternoon|evening)\b",
    r"(?<![之以目从提])(?P<back>大前|前|昨|今)(?:[天日晚早]|(?P<unit>年))",
    rf"\b(?P<back>last|past|this) {_UNIT}\b",
    rf"{_ZH_BACK}(?P<unit>周|星期|礼拜|月)",
    r"(?<![过出回])(?P<back>去)(?P<unit>年)",
)
def _relative(match: re.Match[str], today: date) -> list[Period]:
    return [period_from(today, match.groupdict().get("unit") or "day", -_STEPS_BACK[match["back"]])]
