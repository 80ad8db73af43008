"""Separates reasoning that is written inline, between think tags, from the reply."""

from collections.abc import Iterator
from enum import Enum, auto

from multimind.llm.events import Reasoning, Text, WasReasoning

OPEN, CLOSE = "<think>", "</think>"

Piece = Text | Reasoning | WasReasoning


class Place(Enum):
    START = auto()
    THINKING = auto()
    UNSURE = auto()  # no opening tag came, but some chat templates put it in the prompt
    AFTER = auto()  # the blank lines between reasoning and reply
    REPLY = auto()


class ThinkTags:
    """Holds text back only while it could be the beginning of a tag."""

    def __init__(self) -> None:
        self.place = Place.START
        self.held = ""
        self.recent = ""

    def rule_out(self) -> None:
        """The server sends reasoning in a field of its own, so a tag in the text is part of the reply."""
        if self.place is Place.START:
            self.place = Place.REPLY

    def feed(self, text: str) -> Iterator[Piece]:
        text, self.held = self.held + text, ""
        if self.place is Place.START:
            if text.lstrip().startswith(OPEN):
                self.place, text = Place.THINKING, text.lstrip().removeprefix(OPEN)
            elif OPEN.startswith(text.lstrip()):
                self.held = text
                return
            else:
                self.place = Place.UNSURE
        if self.place is Place.UNSURE and self._quotes_a_tag(text):
            self.place = Place.REPLY
        if self.place in (Place.THINKING, Place.UNSURE):
            before, closed, text = text.partition(CLOSE)
            if not closed:
                before = self._hold_start_of_tag(before)
            if before:
                self.recent = (self.recent + before)[-len(OPEN) :]
                yield Reasoning(before) if self.place is Place.THINKING else Text(before)
            if closed:
                if self.place is Place.UNSURE:
                    yield WasReasoning()
                self.place = Place.AFTER
        if self.place is Place.AFTER and (text := text.lstrip()):
            self.place = Place.REPLY
        if text:
            yield Text(text)

    def flush(self) -> Iterator[Piece]:
        held, self.held = self.held, ""
        if held:
            yield Reasoning(held) if self.place is Place.THINKING else Text(held)

    def _quotes_a_tag(self, text: str) -> bool:
        before, closed, _after = (self.recent + text).partition(CLOSE)
        return OPEN in before or bool(closed and before.endswith(("`", '"', "'", "“")))

    def _hold_start_of_tag(self, text: str) -> str:
        start = text.rfind("<")
        if start < 0 or not CLOSE.startswith(text[start:]):
            return text
        self.held = text[start:]
        return text[:start]
