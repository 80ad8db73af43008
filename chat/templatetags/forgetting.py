"""A search's matches as the page lists them: by conversation, and those with a tick first."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from uuid import UUID

from django import template
from django.utils.functional import Promise
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from chat.forgetting.findings import Finding, Findings, Key, MatchedConversation
from identities.models import Agent
from multimind.accounts.models import User
from multimind.privacy.registry import Match, kind_names
from multimind.privacy.scopes import CONVERSATION, TURN

UNFOLDED = 3  # ticked turns in each conversation

register = template.Library()


@dataclass(frozen=True)
class Checkbox:
    match: Finding
    kind_name: str | Promise
    agent: Agent | None
    ticked: bool = False

    @property
    def is_turn(self) -> bool:
        return self.match.kind == TURN


@dataclass
class ChoiceGroup:
    """The choices in one conversation or, with no `conversation`, those that lie outside any."""

    conversation: MatchedConversation | None
    whole: bool  # the whole conversation is ticked
    choices: list[Checkbox] = field(default_factory=list)

    @property
    def folded(self) -> list[Checkbox]:
        """What has the words and is ticked needs no decision, so only the first few of those are in sight."""
        settled = [choice for choice in self.choices if choice.ticked and choice.is_turn and not choice.match.weak]
        return settled[UNFOLDED:] if len(settled) > UNFOLDED + 1 else []

    @property
    def unfolded(self) -> list[Checkbox]:
        folded = {choice.match.key for choice in self.folded}
        return [choice for choice in self.choices if choice.match.key not in folded]

    @property
    def other_turns(self) -> int:
        return self.conversation.turns - sum(choice.is_turn for choice in self.choices) if self.conversation else 0

    @property
    def is_likely(self) -> bool:
        return self.whole or any(choice.ticked or not choice.match.weak for choice in self.choices)


class MatchChoices:
    """A search's choices, in groups.

    A turn and its remembered copy become one choice. Groups keep the search's order, and turns their own.
    """

    def __init__(self, findings: Findings, user: User) -> None:
        names, agents, ticked = kind_names(), Agent.objects.known_to(user).in_bulk(), set(findings.ticked)
        unique: dict[Key, Finding] = {}
        for match in findings:
            unique.setdefault(match.key, replace(match, kind=match.key[0]))
        self.choices = [
            Checkbox(match, names[match.kind], agents.get(match.agent_id) if match.agent_id else None, key in ticked)
            for key, match in unique.items()
        ]
        groups: dict[UUID | bool, ChoiceGroup] = {}
        for choice in self.choices:
            conversation = choice.match.conversation
            group = ChoiceGroup(conversation, whole=bool(conversation and (CONVERSATION, conversation.id) in ticked))
            heading = conversation.id if conversation else choice.ticked or not choice.match.weak
            groups.setdefault(heading, group).choices.append(choice)
        for group in groups.values():
            if group.conversation:
                group.choices.sort(key=lambda choice: (not choice.is_turn, choice.match.position))
        self.likely = [group for group in groups.values() if group.is_likely]
        self.possible = [group for group in groups.values() if not group.is_likely]
        self.with_words = sum(not choice.match.weak for choice in self.choices)
        self.without_words = len(self.choices) - self.with_words


@register.simple_tag
def choices_of(matches: Findings, user: User) -> MatchChoices:
    return MatchChoices(matches, user)


@register.filter
def marked(text: str, matches: Iterable[Match]) -> str | SafeString:
    """Highlights the words that were searched for, with their endings."""
    if not isinstance(matches, Findings):
        return text
    pairs, end = [], 0
    for found in matches.topic.highlight.finditer(text):
        pairs.append((text[end : found.start()], found[0]))
        end = found.end()
    return format_html("{}{}", format_html_join("", "{}<mark>{}</mark>", pairs), text[end:])
