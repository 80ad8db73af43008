"""What new agents are made from, in the active language: file templates, and three ready agents."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from django.http import Http404
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


def template(name: str) -> str:
    folder = "zh-hans" if (get_language() or "").startswith("zh") else "en"
    return (Path(__file__).parent / folder / name).read_text(encoding="utf-8")


@dataclass(frozen=True)
class Starter:
    key: str
    name: str
    emoji: str
    description: "StrOrPromise"
    greeting: "StrOrPromise"

    @property
    def prompt(self) -> str:
        return template(f"{self.key}.md")


STARTERS = (
    Starter(
        "helper",
        "助手小M",
        "🌱",
        _("A friendly helper for everyday things"),
        _("Hello! I'm 小M. What can I help you with today?"),
    ),
    Starter(
        "luxun",
        "鲁迅",
        "🖋️",
        _("Speaks as the writer Lu Xun: dry, sharp, and kind underneath"),
        _("So you have come. Sit down, and tell me what has been on your mind."),
    ),
    Starter(
        "mentor",
        "凌云",
        "🧭",
        _("A technical mentor who helps you reason it out"),
        _("I'm 凌云. Show me what you are building, or where you are stuck."),
    ),
)


def starter(key: str) -> Starter:
    for candidate in STARTERS:
        if candidate.key == key:
            return candidate
    raise Http404
