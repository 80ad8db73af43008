"""Giving a plan its days and a passing state its end, counted from the day on which they were said.

Models are poor at counting days, so the words decide where all that they say of time is understood. Elsewhere the model
does. `memory.dates` looks backwards, for recall.
"""

import re
from datetime import date, timedelta

from memory.dates import UNITS, ZH_WEEK, Period, number_of, period_from, without_dates
from memory.facts.questions import ProposedFact
from memory.models import Subject
from multimind.text import fold

HORIZON = timedelta(days=3660)
LAST_YEAR = 8000  # an import can claim any date, and counting from it must stay within the calendar

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_DAYS_AHEAD = {"day after tomorrow": 2, "tomorrow": 1, "tonight": 0}
_DAYS_AHEAD |= {"大后天": 3, "后天": 2, "明天": 1, "明晚": 1, "今晚": 0}

_COUNT = r"(\d{1,3}|one|two|three|four|five|six|seven|eight|a|[一二两三四五六七八九十])"
_NAMED_DAY = re.compile("|".join(_DAYS_AHEAD))
_WEEKDAY = re.compile(rf"\b(?:(next|last) )?({'|'.join(_WEEKDAYS)})\b")
_ZH_WEEKDAY = re.compile(rf"(上|下*)个?{ZH_WEEK}([一二三四五六日天末])")
_AFTER = re.compile(rf"\bin {_COUNT} (day|week|month|year)s?|(?<![十几]){_COUNT}个?(天|{ZH_WEEK}|月|年)[以之]?后")
_NEXT = re.compile(rf"\bnext (week|month|year)|(?<![一楼线])下个?({ZH_WEEK}|月)|明(年)")
_AHEAD = re.compile(rf"tomorrow|\bnext (?:week|month|year|{'|'.join(_WEEKDAYS)})|明天|后天|明年|下个?(?:{ZH_WEEK}|月)")
_LASTING = re.compile(
    rf"\bfor (?:another |the next )?{_COUNT} (?:more )?(day|week|month)s?\b"
    rf"|(?:还要|还得|需要|要|得)[^，。\d]{{0,4}}?(?<![十几]){_COUNT}个?(天|{ZH_WEEK}|月)(?![以之]?[前后])"
)
_SO_FAR = re.compile(r"\b(?:been|had|was|were|since|ago|already|now)\b|\b(?:have|has|\w+'ve) \w+ed\b|已经|了")
_STARTS = re.compile(r"\b(?:start|begin|beg[au]n|from\b|since\b)|开始|起")
_ENDS = re.compile(r"\b(?:until|till|through|to|ends?|back|course|(?:day|week|month)s)\b|到|为止|疗程")
_DAYS_IN = {"day": 1, "week": 7, "month": 30}
_OF_TIME = re.compile(
    rf"\b(?:(?:day|night|week|weekend|fortnight|month|year)s?|tomorrow|until|till|{'|'.join(_WEEKDAYS)})\b"
    rf"|\b\d\d?(?:st|nd|rd|th)\b|[天周月号]|星期|礼拜"
)
_BESIDE = re.compile(r"\b(?:after|before)\b|[以之][前后]")
_ZH_MONTH = re.compile(r"[\d一二三四五六七八九十]+\s*月")
_OF_DAYS = (_NAMED_DAY, _WEEKDAY, _ZH_WEEKDAY, _AFTER, _NEXT)


def days_of(proposal: ProposedFact, quote: str, said_on: date) -> tuple[date | None, date | None]:
    """A plan's first and last day; for a passing state only its last; and for any other fact neither.

    The model says what is a plan. Where it names no subject, words such as "tomorrow" do.
    """
    if said_on.year > LAST_YEAR:
        return None, None
    words = fold(quote)
    is_plan = proposal.subject == Subject.PLANS if proposal.subject else bool(proposal.day or _AHEAD.search(words))
    if not is_plan:
        return None, _end_of_state(proposal, words, said_on)
    period = next((each for each in _periods(proposal, words, said_on) if each and _is_ahead(each.last, said_on)), None)
    return (period.first, period.last) if period else (None, None)


def _is_ahead(day: date, said_on: date) -> bool:
    return said_on <= day <= said_on + HORIZON


def _end_of_state(proposal: ProposedFact, words: str, said_on: date) -> date | None:
    """The model says what passes. Where it gives no end, only a state of health gets one from its words."""
    until = proposal.until if proposal.until and _is_ahead(proposal.until, said_on) else None
    if until == said_on and not _OF_TIME.search(words):
        return None  # a small model copies the message's own date
    lasting = _LASTING.search(words)
    if _STARTS.search(words) and not (lasting or _ENDS.search(words)):
        return None  # it may give the first day of a medicine as the last
    if lasting and (until or proposal.subject == Subject.HEALTH) and not _SO_FAR.search(words):
        count, unit = filter(None, lasting.groups())
        if not _OF_TIME.search(without_dates(_LASTING.sub(" ", words), said_on)[0]) and not _days_named(words, said_on):
            return said_on + timedelta(number_of(count) * _DAYS_IN[UNITS.get(unit, unit)])
    return until


def _periods(proposal: ProposedFact, words: str, said_on: date) -> list[Period | None]:
    """The readings of a plan's days, the surest first."""
    given = [day for day in (proposal.day, proposal.until) if day]
    by_model = Period(min(given), max(given)) if given else None
    days = _days_named(words, said_on)
    rest = without_dates(words, said_on)[0] if days else words
    if len(days) > 1:
        return [by_model if proposal.until else None, Period(days[0], days[-1]), by_model]
    if days:
        is_whole = not (_OF_TIME.search(_WEEKDAY.sub(" ", rest)) or _BESIDE.search(rest))
        [day] = days
        return [None if is_whole else by_model, Period(day, day) if is_whole or not _LASTING.search(rest) else None]
    if _is_one_phrase(words):
        # A bare month or year yields to anything counted.
        return [_counted(words, said_on), *_written_out(words, said_on), by_model]
    return [by_model]


def _is_one_phrase(words: str) -> bool:
    """Whether `_counted` reads all that the words say of time."""
    if _WEEKDAY.search(words):
        words = words.replace("next week", " ")
    phrase = next((pattern for pattern in _OF_DAYS if pattern.search(words)), None)
    rest = phrase.sub(" ", words, count=1) if phrase else _ZH_MONTH.sub(" ", words)
    return not _OF_TIME.search(rest)


def _days_named(words: str, said_on: date) -> list[date]:
    """The days of a month that the words name. Without years, they lie as close together as they can, and end ahead."""
    days = [period.first for period in _written_out(words, said_on) if period.days == 1]
    count = len({(day.month, day.day) for day in days})
    runs = [days[at : at + count] for at in range(len(days) - count + 1) if days and days[at + count - 1] >= said_on]
    return min(runs, key=lambda run: (run[-1] - run[0]).days + run[-1].year, default=[])


def _written_out(words: str, said_on: date) -> list[Period]:
    """The periods that the words name whenever they are read, as "12 March" does and "today" does not."""
    one, other = (set(without_dates(words, said_on + timedelta(days))[1]) for days in (366, 800))
    return sorted(one & other, key=lambda period: period.first)


def _counted(words: str, said_on: date) -> Period | None:
    if match := _NAMED_DAY.search(words):
        return period_from(said_on, "day", _DAYS_AHEAD[match[0]])
    if match := _WEEKDAY.search(words):
        weekday = _WEEKDAYS.index(match[2])
        if match[1] == "last":
            return None
        if "next week" in words:
            return period_from(said_on, "day", 7 + weekday - said_on.weekday())
        coming = period_from(said_on, "day", (weekday - said_on.weekday() - 1) % 7 + 1)
        # "Next Friday" is this week's to some people and next week's to others.
        last = said_on + timedelta(7 + weekday - said_on.weekday()) if match[1] else coming.last
        return Period(coming.first, last)
    if match := _ZH_WEEKDAY.search(words):
        if match[1] == "上":
            return None
        days = min("一二三四五六日天末".index(match[2]), 6) - said_on.weekday()
        return period_from(said_on, "day", days + 7 * len(match[1]) if match[1] else days % 7)
    if match := _AFTER.search(words):
        count, unit = filter(None, match.groups())
        return period_from(said_on, unit, number_of(count))
    if match := _NEXT.search(words):
        return period_from(said_on, next(filter(None, match.groups())), 1)
    return None
