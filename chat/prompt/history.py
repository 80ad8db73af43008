"""Earlier messages, and how many of them are dropped for space. Nothing here touches the database."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

from chat.conversations.attachments import with_quotations
from chat.models import Attachment, ChatRole, Message
from chat.prompt import parts
from chat.prompt.parts import Part


@dataclass(frozen=True)
class Line:
    """A message, with the notice that goes before it."""

    role: str
    part: Part
    notice: Part | None = None
    verbatim: Sequence[dict[str, Any]] = ()  # a client's tool calls with their results, which cannot be cut
    extras: Mapping[str, Any] = field(default_factory=dict)  # a client's further fields, such as `name`
    row: Message | None = None  # if it is stored
    files: Sequence[Attachment] = ()

    @property
    def parts(self) -> list[Part]:
        return [self.notice, self.part] if self.notice else [self.part]

    @property
    def words(self) -> str:
        """What was typed or quoted, without the text of files."""
        return with_quotations(self.row.content, self.files) if self.row else self.part.text

    @property
    def tokens(self) -> int:
        return sum(part.tokens for part in self.parts)

    @property
    def messages(self) -> Sequence[dict[str, Any]]:
        return self.verbatim or [{**self.extras, "role": self.role, "content": parts.content(self.parts)}]

    def within(self, tokens: int) -> "Line":
        return self if self.verbatim or self.part.tokens <= tokens else replace(self, part=self.part.within(tokens))


def dropped(lines: Sequence[Line], allowance: int, step: int) -> int:
    """How many of the oldest lines go, so that the rest fit in `allowance` tokens.

    They go `step` tokens at a time, counted from the first line, so the answer stays the same for many turns.
    """
    offsets = list(accumulate((line.tokens for line in lines), initial=0))
    if (excess := offsets[-1] - allowance) <= 0:
        return 0
    fewest, count = bisect_left(offsets, excess), bisect_left(offsets, math.ceil(excess / step) * step)
    if count < len(lines) and lines[count].role != ChatRole.USER:
        count += 1  # a reply goes with its message
    # A step never takes the last turn while that fits.
    return min(max(fewest, min(count, len(lines) - 2)), len(lines))


def dropped_soon(lines: Sequence[Line], allowance: int, step: int) -> int:
    """How many will have gone two turns from now, so that their summary can be ready by then."""
    growth = min(max(sum(line.tokens for line in lines[-4:]), step // 4), step)
    return dropped(lines, allowance - growth, step)
