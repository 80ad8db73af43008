"""What new agents are made from, in the active language: file templates, and the ready agents."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from django.http import Http404
from django.utils.functional import Promise
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from multimind.accounts.models import User


def template(name: str) -> str:
    folder = "zh-hans" if (get_language() or "").startswith("zh") else "en"
    return (Path(__file__).parent / folder / name).read_text(encoding="utf-8")


@dataclass(frozen=True)
class Starter:
    key: str
    name: str | Promise
    emoji: str
    description: str | Promise
    greeting: str | Promise

    @property
    def prompt(self) -> str:
        return template(f"{self.key}.md")


STARTERS = (
    Starter(
        "health",
        _("Health companion"),
        "🩺",
        _("For symptoms, medicines and worries that no other agent needs to hear"),
        _("How have you been feeling? Your other agents learn nothing that you tell me, unless you lend it to them."),
    ),
    Starter(
        "cook",
        _("Family cook"),
        "🍲",
        _("Plans your meals. Lend it your allergy, and keep the rest of your health to yourself"),
        _("What shall we cook? Tell me who is eating, and whether there is anything that they must avoid."),
    ),
    Starter(
        "helper",
        _("Little M"),
        "🌱",
        _("A friendly helper for everyday things"),
        _("Hello! I'm Little M. What can I help you with today?"),
    ),
    Starter(
        "luxun",
        _("Lu Xun"),
        "🖋️",
        _("Speaks as the writer Lu Xun: dry, sharp, and kind underneath"),
        _("So you have come. Sit down, and tell me what has been on your mind."),
    ),
    Starter(
        "mentor",
        _("Lingyun"),
        "🧭",
        _("A technical mentor who helps you reason it out"),
        _("I'm Lingyun. Show me what you are building, or where you are stuck."),
    ),
)


def starters_for(user: User) -> Sequence[Starter]:
    return STARTERS if user.role.may_make_agents else ()


def starter(key: str) -> Starter:
    for candidate in STARTERS:
        if candidate.key == key:
            return candidate
    raise Http404
