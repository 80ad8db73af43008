"""How much of a prompt the profile and the agent's files can count on, and what they cost. They may get more."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from identities.agents import paths
from identities.agents.choices import agent_settings_of
from identities.agents.files import files_of
from identities.models import Agent
from identities.profiles.services import profile_of
from identities.profiles.visible import VisibleProfile
from multimind.accounts.models import User
from multimind.llm.errors import ModelError
from multimind.llm.targets import Target, choose
from multimind.text import count_tokens
from multimind.versions.models import Entry
from multimind.versions.reading import blank

T = TypeVar("T")

PROFILE_SHARE = 0.15
FILES_SHARE = 0.35


def prompt_room(target: Target) -> int:
    return target.context_tokens - target.reply_tokens


def field_tokens(entry: Entry) -> int:
    return count_tokens(str(entry)) + 3


def fitting(things: Iterable[T], size: Callable[[T], int], allowance: int) -> list[T]:
    """Takes each thing, in order, that still fits."""
    taken = []
    for thing in things:
        if (tokens := size(thing)) <= allowance:
            taken.append(thing)
            allowance -= tokens
    return taken


def trim_profile(profile: VisibleProfile, allowance: int) -> tuple[list[Entry], list[Entry]]:
    """The fields sent and those left out. Important fields are always sent, and use none of the allowance."""
    important = profile.important
    kept = set(fitting((e for e in profile.entries if e.name not in important), field_tokens, allowance))
    kept |= {entry for entry in profile.entries if entry.name in important}
    return [e for e in profile.entries if e in kept], [e for e in profile.entries if e not in kept]


@dataclass(frozen=True)
class Cost:
    tokens: int
    allowance: int
    trimmed: list[str]  # the fields or files that do not fit whole when space is short


def profile_cost(
    user: User, agent: Agent | None, *, fields: Mapping[str, str] | None = None, important: Iterable[str] = ()
) -> Cost:
    """The cost of the stored profile or, given `fields`, of one not saved yet. Inherited fields count too."""
    own = profile_of(user, agent).current
    if fields is not None:
        own.entries = [Entry(name=name, text=text) for name, text in fields.items()]
        own.marks = own.marks | {"important": list(important)}
    visible = VisibleProfile(own, profile_of(user, None).current if agent else blank())
    allowance = int(_room(user, agent) * PROFILE_SHARE)
    trimmed = trim_profile(visible, allowance)[1]
    return Cost(sum(map(field_tokens, visible.entries)), allowance, [entry.name for entry in trimmed])


def files_cost(user: User, agent: Agent) -> Cost:
    whole = [file for file in files_of(agent) if paths.is_sent(file.path) and not paths.is_packaged_skill(file.path)]
    sizes = {file.path: count_tokens(file.current.text) for file in whole}
    allowance = int(_room(user, agent) * FILES_SHARE)
    # A first file that is too long is cut to fit, which leaves no room for the others.
    first_fits = next(iter(sizes.values()), 0) <= allowance
    kept = fitting(sizes, sizes.__getitem__, allowance) if first_fits else []
    return Cost(sum(sizes.values()), allowance, [path for path in sizes if path not in kept])


def _room(user: User, agent: Agent | None) -> int:
    local_only = bool(agent and agent_settings_of(user, agent).local_only)
    try:
        target = choose(agent.model_id if agent else None, user=user, local_only=local_only)
    except ModelError:
        target = Target(provider="", model="")  # until a model is connected, reckon with an ordinary one
    return prompt_room(target)
