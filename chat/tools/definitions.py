"""The tools that agents can call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.prompt import parts
from chat.prompt.parts import Part
from chat.situation import Situation
from identities import capabilities, files, paths, profiles
from identities.portraits import portrait_of
from memory import blocks, notes, workspace
from memory.models import Block
from memory.recall import look_up
from multimind.accounts.models import SitePolicy
from multimind.documents.models import Revision
from multimind.documents.writing import Writer
from multimind.privacy.topics import Topic

SEARCH_RESULTS = 8


@dataclass(frozen=True)
class Result:
    text: str = "Done."  # for the model, and not stored
    revision: Revision | None = None
    parts: Sequence[Part] = ()  # also for the model, and recorded as sent


@dataclass(frozen=True)
class Tool:
    """`run` takes the situation, the writer and the arguments. Its docstring is the model's guidance."""

    run: Callable[..., Result]
    parameters: Mapping[str, str]  # each one's JSON type
    allowed: Callable[[Situation], Any]
    needs_approval: Callable[[Situation, dict[str, Any]], bool]
    writes: bool
    optional: Sequence[str]
    asks_again: Callable[[Situation, dict[str, Any]], bool] = lambda situation, arguments: False  # though allowed


TOOLS: dict[str, Tool] = {}


def tool(
    *,
    allowed: Callable[[Situation], Any],
    needs_approval: Callable[[Situation, dict[str, Any]], bool] = lambda situation, arguments: False,
    writes: bool = False,
    optional: Sequence[str] = (),
    asks_again: Callable[[Situation, dict[str, Any]], bool] = lambda situation, arguments: False,
    **parameters: str,
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    def register(run: Callable[..., Result]) -> Callable[..., Result]:
        TOOLS[run.__name__] = Tool(run, parameters, allowed, needs_approval, writes, optional, asks_again)
        return run

    return register


def _always(situation: Situation, arguments: dict[str, Any]) -> bool:
    return True


def _replaces_a_skill(situation: Situation, arguments: dict[str, Any]) -> bool:
    return files.skill_replaced_by(situation.agent, arguments["name"]) is not None


def _is_shared(situation: Situation, arguments: dict[str, Any]) -> bool:
    return situation.others_see_agent


def _is_shared_persona(situation: Situation, arguments: dict[str, Any]) -> bool:
    return situation.may_edit_agent and arguments["block"] == Block.Name.PERSONA and situation.others_see_agent


@tool(allowed=lambda s: s.learns_profile, writes=True, fields="object")
def update_profile(situation: Situation, by: Writer, fields: dict[str, Any]) -> Result:
    """Save lasting facts to the person's profile, such as name, address_as, pronouns, age, occupation or timezone.
    Get to know a person; do not build a dossier. Record only what they said of themselves, never a guess.
    Other fields stay, and an empty value removes one."""
    return Result(revision=profiles.profile_update(by=by, agent=situation.agent, fields=fields))


@tool(allowed=lambda s: s.may_edit_agent, needs_approval=_is_shared, writes=True, path="string", content="string")
def write_file(situation: Situation, by: Writer, path: str, content: str) -> Result:
    """Replace one of your own files, such as IDENTITY.md or SOUL.md, or write a draft skill as prompts/NAME.md.
    Keep facts about the person out of them."""
    if workspace.is_view(path):
        raise ValidationError(_("That file is a view. Use update_profile or memory_write instead."))
    return Result(revision=files.file_write(by=by, agent=situation.agent, path=path, content=content).current)


_BLOCK_TOOL: dict[str, Any] = {
    "allowed": lambda situation: situation.writable_blocks,
    "needs_approval": _is_shared_persona,
    "writes": True,
    "block": "string",
}


@tool(**_BLOCK_TOOL, content="string")
def core_memory_append(situation: Situation, by: Writer, block: str, content: str) -> Result:
    """Add a line to a block that you always see: human (the person), persona (you) or working_context (this chat)."""
    return Result(revision=blocks.block_append(by=by, content=content, **_block(situation, block)))


@tool(**_BLOCK_TOOL, old="string", new="string")
def core_memory_replace(situation: Situation, by: Writer, block: str, old: str, new: str) -> Result:
    """Replace exact text in a block."""
    return Result(revision=blocks.block_replace(by=by, old=old, new=new, **_block(situation, block)))


def _block(situation: Situation, name: str) -> dict[str, Any]:
    if name not in situation.writable_blocks:
        message = _("That block cannot be written here. Use one of: %(names)s.")
        raise ValidationError(message % {"names": ", ".join(situation.writable_blocks)})
    return {"name": name, "agent": situation.agent, "conversation_id": situation.conversation.pk}


@tool(allowed=lambda s: s.remembers, writes=True, key="string", value="string")
def memory_write(situation: Situation, by: Writer, key: str, value: str) -> Result:
    """Keep a note for later conversations, under a short key."""
    return Result(revision=notes.notes_write(by=by, agent=situation.agent, notes={key: value}))


@tool(allowed=lambda s: s.remembers, key="string")
def memory_read(situation: Situation, by: Writer, key: str) -> Result:
    """Read a note."""
    kept = notes.notes_of(situation.user, situation.agent)
    places = [kept.entry_ids.index(entry.id) for entry in kept.entries if entry.name == key.strip()]
    return Result("", parts=[parts.notes(kept, len(kept.entry_ids), places)]) if places else Result("No such note.")


@tool(allowed=lambda s: s.remembers, query="string")
def search_memory(situation: Situation, by: Writer, query: str) -> Result:
    """Search your earlier conversations with this person, by words or dates, such as "the trip" or "2025-03-14"."""
    found = look_up(situation.user, situation.agent, query, limit=SEARCH_RESULTS)
    memories = [parts.memory(recalled, situation.user.zone) for recalled in found]
    return Result(parts.MEMORY_LEAD if memories else "Nothing was found.", parts=memories)


@tool(allowed=lambda s: s.is_lasting_and_private, query="string")
def propose_forgetting(situation: Situation, by: Writer, query: str) -> Result:
    """Call this whenever the person asks you to forget or delete something that they told you.
    Give one or two key words, exactly as they wrote them."""
    Topic.parse(query)
    return Result(
        "The person now sees a card of everything that matches. Nothing is erased until they confirm there. "
        "Tell them so briefly, without repeating the topic."
    )


@tool(allowed=lambda s: True, name="string")
def use_skill(situation: Situation, by: Writer, name: str) -> Result:
    """Load a draft skill, or a text that a skill refers to."""
    for file in files.files_of(situation.agent):
        if file.path.startswith(("prompts/", "skills/")) and name in (file.path, paths.short_name(file.path)):
            fields = portrait_of(situation.user, situation.agent).entries if situation.sees_profile else []
            names = parts.names(situation.agent.name, fields)
            return Result("", parts=[parts.file(file.path, file.current, names)])
    raise ValidationError(_("There is no such skill."))


@tool(allowed=lambda s: s.may_edit_agent, needs_approval=_always, asks_again=_replaces_a_skill, name="string")
def promote_prompt(situation: Situation, by: Writer, name: str) -> Result:
    """Turn a draft that has proved useful into a skill that is always in force. The person must approve."""
    files.draft_promote(by=by, agent=situation.agent, name=name)
    return Result()


@tool(allowed=lambda s: s.is_owners, needs_approval=_always, optional=["input"], name="string", input="object")
def run_capability(situation: Situation, by: Writer, name: str, input: dict[str, Any] | None = None) -> Result:
    """Run one of your capabilities. The person must approve."""
    if not SitePolicy.current().capabilities_enabled:
        raise ValidationError(_("Capabilities are switched off on this site. An administrator can enable them."))
    if not (capability := capabilities.capabilities_in(files.files_of(situation.agent)).get(name)):
        raise ValidationError(_("There is no such capability."))
    return Result(capabilities.run(capability, input or {}))
