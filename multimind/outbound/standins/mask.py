"""Hiding the values in one request, and putting them back in its answer."""

import json
import re
from collections.abc import AsyncGenerator, Callable, Collection, Iterable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any
from uuid import UUID

import re2
from django.utils.crypto import salted_hmac

from multimind.accounts.models import User
from multimind.llm import wire
from multimind.llm.events import Done, Event, Reasoning, Text
from multimind.outbound.standins import chinese
from multimind.outbound.standins.places import Places, Values, values_in
from multimind.outbound.standins.rules import HAN, Kind
from multimind.outbound.standins.words import Origin, Word

# Letters and digits take turns, so that a code reads as neither a word nor the end of a real number.
_LETTERS, _DIGITS = "ABCDEFGHJKMNPQRSTUVWXYZ", "23456789"
_CODE = r"[A-Z]\d[A-Z]\d(?:\\?_\d{1,3})?"
_KINDS = "|".join(Kind)
_INSIDE = rf" ?(?:{_KINDS}|[{HAN}]{{1,4}})(?:\\?_|[ -])({_CODE}) ?"  # the kind may have been translated
_BARE = rf"(?:{_KINDS})(?:\\?_|-)"
_PLACEHOLDER = re.compile(rf"\\\[{_INSIDE}\\\]|[\[【［]{_INSIDE}[\]】］]|{_BARE}({_CODE})", re.I)
_ANY_CODE = re2.compile(f"(?i){_CODE}")
_PREFIXES = "|".join(kind[:length] for kind in Kind for length in range(1, len(kind) + 1))
_UNFINISHED = re.compile(rf"(?:\\?[\[【［][\w \\-]{{0,22}}|{_BARE}[A-Z\d\\_]{{0,9}}|(?:{_PREFIXES})\\?|\\)\Z", re.I)
_LONGEST = 26

_BETWEEN = "\n\0\n"  # no rule reads across it

NOTE = (
    "Private values are replaced by placeholders in square brackets, which the user sees as the real values: "
    "copy one exactly wherever you would write its value, and say so if you need the value itself."
)
# The other fields of a message are ids, pictures, or signed by the provider.
_WORDED = {"content", "text", "reasoning", "reasoning_content", "tool_calls", "function", "arguments"}

Change = Callable[[str], str]


class Placeholders:
    """One request's, such as `[NAME_K7F2]`. Only what it held can come back, even if a model has mangled it.

    A code is derived from the value and the `owner` with the site's key, so it stays the same from turn to turn,
    differs between people and agents, and needs no table. Another spelling gets the same code and a number.
    """

    def __init__(self, owner: str) -> None:
        self.owner, self.taken = owner, set[str]()
        self.codes: dict[str, str] = {}
        self.values: dict[str, str] = {}

    def avoid(self, text: str) -> None:
        """Leaves alone whatever in the text already reads as a placeholder, so that it comes back as it was."""
        for near in _ANY_CODE.finditer(text):
            self.taken.add(near[0].replace("\\", "").upper())

    def code_of(self, value: str) -> str:
        digest = salted_hmac("stand-in", f"{self.owner} {value.casefold()}", algorithm="sha256").digest()
        return "".join(signs[byte % len(signs)] for signs, byte in zip((_LETTERS, _DIGITS) * 2, digest, strict=False))

    def of(self, value: str, kind: Kind) -> str:
        if value not in self.codes:
            base = self.code_of(value)
            codes = (f"{base}_{number}" if number > 1 else base for number in count(1))
            code = self.codes[value] = next(
                code for code in codes if code not in self.values and code not in self.taken
            )
            self.values[code] = value
        return f"[{kind}_{self.codes[value]}]"

    def restore(self, text: str, quote: Callable[[str], str] = str) -> str:
        def value_of(found: re.Match[str]) -> str:
            value = self.values.get(found[found.lastindex or 0].replace("\\", "").upper())
            return found[0] if value is None else quote(value)

        return _PLACEHOLDER.sub(value_of, text) if self.values else text


class Restorer:
    """Restores a text that arrives in pieces, and holds back what may be the start of a placeholder."""

    def __init__(self, placeholders: Placeholders) -> None:
        self.placeholders, self.held = placeholders, ""

    def feed(self, piece: str) -> str:
        text = self.held + piece
        unfinished = _UNFINISHED.search(text, max(len(text) - _LONGEST, 0))
        end = unfinished.start() if unfinished else len(text)
        self.held = text[end:]
        return self.placeholders.restore(text[:end])

    def end(self, *, was_cut: bool = False) -> str:
        """What was held back. Half a placeholder, where the model ran out of room, is dropped."""
        held, self.held = self.held, ""
        return "" if was_cut and "[" in held else self.placeholders.restore(held)


@dataclass(frozen=True)
class Hiding:
    """What a caller knows about hiding, beyond the person's words and their account's switch."""

    is_on: bool = True  # their switch for this agent
    agent_name: str = ""  # a greeting to it names nobody
    for_others: Sequence[str] = ()  # the words of a group's other members
    as_written: str = ""  # a message whose values go as they are


class Mask:
    """The stand-ins of one request: `learn` from all of its texts, and then `hide` each."""

    def __init__(self, user: User, agent_id: UUID | None, hiding: Hiding, words: Iterable[Word]) -> None:
        self.hiding, self.words = hiding, list(words)
        self.placeholders = Placeholders(f"{user.pk} {agent_id}")
        self.places = Places({})

    def learn(self, texts: Iterable[str], *, only: Collection[str] | None = None) -> None:
        """Decides what is hidden. Given the codes of an earlier request, it hides `only` what that did."""
        whole = _BETWEEN.join(texts)
        self.placeholders.avoid(whole)
        values = self._known() | {
            value: kind for value, kind in values_in(whole).items() if self._is_guess(value, kind)
        }
        if only is None:
            self.places = Places(self._not_spared(values))
        else:
            codes = {value: self.placeholders.code_of(chinese.without_title(value)) for value in values}
            self.places = Places({value: kind for value, kind in values.items() if codes[value] in only})

    def hide(self, text: str) -> str:
        pieces, done = [], 0
        for start, end, kind in self.places(text):
            value = chinese.without_title(text[start:end]) if kind == Kind.NAME else text[start:end]
            pieces += [text[done:start], self.placeholders.of(value, kind)]
            done = start + len(value)
        return "".join([*pieces, text[done:]])

    def hidden(self, messages: list[wire.Message]) -> list[wire.Message]:
        """A chat request's messages as they are sent. It learns from them first."""
        texts: list[str] = []
        _reworded(messages, lambda text: texts.append(text) or text)  # type: ignore[func-returns-value]
        self.learn(texts)
        result = _reworded(messages, self.hide)
        for message in result:
            if isinstance(name := message.get("name"), str) and message["role"] != "tool":
                message["name"] = self.hide(name).translate(str.maketrans("", "", "[]"))  # which providers refuse there
        return wire.with_rule(result, NOTE) if self.placeholders.values else result

    async def restored(self, events: AsyncGenerator[Event, None]) -> AsyncGenerator[Event, None]:
        restorer, writing = Restorer(self.placeholders), Text
        async with aclosing(events):
            async for event in events:
                was_cut = isinstance(event, Done) and event.finish_reason == "length"
                if not isinstance(event, writing) and (rest := restorer.end(was_cut=was_cut)):
                    yield writing(rest)
                if isinstance(event, Text | Reasoning):
                    writing = type(event)  # type: ignore[assignment]
                    if text := restorer.feed(event.text):
                        yield writing(text)
                else:
                    yield self.restored_answer(event) if isinstance(event, Done) else event

    def restored_answer(self, done: Done, *, is_json: bool = False) -> Done:
        restore = partial(self.placeholders.restore, quote=_for_json if is_json else str)
        calls = [replace(call, arguments=_in_json(call.arguments, restore)) for call in done.tool_calls]
        return replace(done, message=_reworded(done.message, restore), tool_calls=calls)

    def _known(self) -> dict[str, Kind]:
        known = {word.text: Kind.WORD if word.origin == Origin.LISTED else Kind.NAME for word in self.words}
        return dict.fromkeys(self.hiding.for_others, Kind.NAME) | known

    def _is_guess(self, value: str, kind: Kind) -> bool:
        return kind != Kind.NAME or value not in self.hiding.agent_name

    def _not_spared(self, values: Values) -> Values:
        spared = {word.text.casefold() for word in self.words if not word.hidden}
        if message := self.hiding.as_written:
            spared |= {message[start:end].casefold() for start, end, _ in Places(values)(message)}
        spared -= {word.casefold() for word in self.hiding.for_others}
        return {value: kind for value, kind in values.items() if value.casefold() not in spared}


def _for_json(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1]


def _reworded(value: Any, change: Change, field: str = "") -> Any:
    """A copy of messages, or of a part of one, with each text changed."""
    if isinstance(value, list):
        return [_reworded(item, change) for item in value]
    if isinstance(value, dict):
        return {key: _reworded(item, change, key) if key in _WORDED else item for key, item in value.items()}
    if isinstance(value, str):
        return _in_json(value, change) if field == "arguments" else change(value)
    return value


def _in_json(text: str, change: Change) -> str:
    """Changes the strings in a call's arguments, whose escapes would hide a value or be broken by one."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {change(key): changed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, str) else value

    with suppress(ValueError, RecursionError):
        new = changed(old := json.loads(text))
        return text if new == old else json.dumps(new, ensure_ascii=False)
    return change(text)
