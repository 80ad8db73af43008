"""The tools that agents can call, the most useful first: a small context window gets those that fit.

A tool's docstring is the model's guidance, and is sent with every prompt, so it is kept short.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from asgiref.sync import sync_to_async
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.conversations.context import TurnContext
from chat.prompt import parts
from chat.reminders.schedule import Repeat
from chat.reminders.services import reminder_set, time_from
from chat.tools import canvases, documents
from chat.tools.registry import TOOLS, Result, in_tool_thread, tool
from identities.agents import capabilities, files, paths
from identities.profiles import services
from memory import blocks, notes
from memory.models import Block
from memory.recall.lookup import look_up
from memory.workspace import folder
from multimind.accounts.models import SitePolicy
from multimind.privacy.models import Exclusion
from multimind.privacy.rows import kept_local
from multimind.privacy.topics import Topic
from multimind.versions.models import Revision
from multimind.versions.writing import Writer

__all__ = ["TOOLS"]

SEARCH_RESULTS = 8

# Some servers refuse an object that names no properties.
_PROFILE_FIELDS = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in ("name", "occupation")},
    "additionalProperties": True,
}

# A run can take seconds, which the threads that render replies cannot spare.
_run_capability = sync_to_async(capabilities.run, thread_sensitive=False, executor=ThreadPoolExecutor(4))

_ANY_OBJECT = {"type": "string", "description": "A JSON object"}


def _always(context: TurnContext, arguments: dict[str, Any]) -> bool:
    return True


def _replaces_a_skill(context: TurnContext, arguments: dict[str, Any]) -> bool:
    return files.skill_replaced_by(context.agent, arguments["name"]) is not None


def _is_shared(context: TurnContext, arguments: dict[str, Any]) -> bool:
    return context.others_see_agent


def _is_shared_persona(context: TurnContext, arguments: dict[str, Any]) -> bool:
    return arguments.get("block") == Block.Name.PERSONA and context.may_edit_agent and context.others_see_agent


def _check_on_record(context: TurnContext) -> None:
    """Refuses a write that outlasts a conversation in which the agent can read words that are kept out of memory."""
    if context.conversation.messages.filter(source__exclusion=Exclusion.MEMORY).exists():
        raise ValidationError(
            _("Part of this conversation is kept out of memory, so nothing can be saved from it. Start a new one.")
        )


def _written(revision: Revision) -> Result:
    """Tells the model of a write that changed nothing, so that it does not claim otherwise."""
    return Result("Done." if revision.is_new else "Nothing changed: it was like that already.", revision)


@tool(allowed=lambda context: context.learns_profile, writes=True, offered_as={"fields": _PROFILE_FIELDS})
def update_profile(context: TurnContext, by: Writer, fields: dict) -> Result:
    """Change the user's profile when they tell you something new about themselves. Give only the fields that change,
    under any names. Never guess. An empty value removes a field."""
    _check_on_record(context)
    return _written(services.profile_update(by=by, agent=context.agent, fields=fields))


@tool(allowed=lambda context: context.is_lasting_and_private)
def propose_forgetting(context: TurnContext, by: Writer, query: str) -> Result:
    """Forget a topic, when the user asks you to forget it. The query is one or two of their words."""
    Topic.parse(query)
    return Result(
        "A card of everything that matches now waits in this conversation on the MultiMind site. Nothing is erased "
        "until the user confirms there. Tell them so briefly, without repeating the topic."
    )


@tool(folders=(documents.TABLES,), keeps_result=True)
async def query_table(context: TurnContext, by: Writer, name: str, sql: str) -> Result:
    """Run a SQLite SELECT on all rows of the named file's tables: t, t2 and so on. Use it for totals and counts."""
    return await documents.queried(context, name, sql)


@tool(folders=(documents.DOCUMENTS,))
def search_documents(context: TurnContext, by: Writer, query: str) -> Result:
    """Search the documents and attached files for more passages."""
    return documents.searched(context, query)


@tool(folders=(documents.DOCUMENTS,))
def read_document(
    context: TurnContext, by: Writer, name: str, first_page: int = 1, last_page: int | None = None, start: int = 0
) -> Result:
    """Read a document or attached file, or a range of its pages."""
    return documents.pages_read(context, name, first_page, last_page, start)


@tool(folders=(documents.DOCUMENTS,))
async def summarise_document(
    context: TurnContext, by: Writer, name: str, first_page: int = 1, last_page: int | None = None, focus: str = ""
) -> Result:
    """Get notes on all of a file that is too long to read, or on a range of its pages."""
    return await documents.summarised(context, name, first_page, last_page, focus)


@tool(allowed=lambda context: context.remembers, writes=True)
def canvas_write(context: TurnContext, by: Writer, name: str, content: str) -> Result:
    """Write or replace a named text that the user will revise, in Markdown, or as code under a file name. It opens
    beside the chat, so do not repeat it."""
    _check_on_record(context)
    return _written(canvases.written(context, by, name, content))


@tool(allowed=lambda context: context.remembers, folders=(canvases.CANVASES,), writes=True)
def canvas_edit(context: TurnContext, by: Writer, name: str, old: str, new: str) -> Result:
    """Replace exact text in a canvas."""
    _check_on_record(context)
    return _written(canvases.edited(context, by, name, old, new))


@tool(allowed=lambda context: context.remembers, folders=(canvases.CANVASES,))
def canvas_read(context: TurnContext, by: Writer, name: str, start: int = 1) -> Result:
    """Open a listed canvas."""
    return canvases.read(context, name, start)


@tool(allowed=lambda context: context.may_edit_agent, needs_approval=_is_shared, writes=True)
def write_file(context: TurnContext, by: Writer, path: str, content: str) -> Result:
    """Replace a file of yours: IDENTITY.md, SOUL.md, or a draft skill as prompts/NAME.md. No facts about the user."""
    _check_on_record(context)
    if folder.is_view(path):
        raise ValidationError(_("That file is a view. Use update_profile or memory_write instead."))
    stood = context.agent.files.filter(path=paths.checked(path), deleted=False).exists()
    revision = files.file_write(by=by, agent=context.agent, path=path, content=content).current
    return _written(revision) if stood else Result(revision=revision)


@tool(folders=("prompts/", "skills/"))
def use_skill(context: TurnContext, by: Writer, name: str) -> Result:
    """Load a listed skill or text when it suits the task."""
    for file in context.texts.files:
        known_as = (file.path, paths.short_name(file.path), parts.skill_name(file.path))
        if file.path.startswith(("prompts/", "skills/")) and name in known_as:
            fields = context.texts.profile.entries
            local = set() if context.stays_local else kept_local(fields)
            names = parts.names(context.agent.name, [entry for entry in fields if entry.id not in local])
            return Result("", parts=[parts.file(file.path, file.current, names)])
    raise ValidationError(_("There is no such skill."))


@tool(allowed=lambda context: context.remembers)
def search_memory(context: TurnContext, by: Writer, query: str) -> Result:
    """Search your earlier conversations with the user, by words or a date such as 2025-03-14."""
    found = look_up(context.user, context.agent, query, limit=SEARCH_RESULTS, local_only=context.stays_local)
    memories = [parts.memory(recalled, context.user.zone) for recalled in found]
    return Result(parts.MEMORY_LEAD if memories else "Nothing was found.", parts=memories)


@tool(allowed=lambda context: context.remembers, writes=True)
def memory_write(context: TurnContext, by: Writer, key: str, value: str) -> Result:
    """Keep a note for later conversations, under a short key."""
    _check_on_record(context)
    return _written(notes.notes_write(by=by, agent=context.agent, notes={key: value}))


@tool(
    allowed=lambda context: context.is_lasting_and_private,
    writes=True,
    offered_as={
        "at": {"type": "string", "description": "Local time, as YYYY-MM-DDTHH:MM"},
        "repeat": {"type": "string", "enum": Repeat.values},
    },
)
def set_reminder(context: TurnContext, by: Writer, at: str, message: str, repeat: str = "") -> Result:
    """Set a reminder, when the user asks for one."""
    assert by.source_id
    reminder = reminder_set(
        user=context.user,
        conversation=context.conversation,
        source_id=by.source_id,
        at=time_from(at),
        message=message,
        repeat=repeat.lower() or Repeat.ONCE,
    )
    due = reminder.at.astimezone(context.user.zone)
    return Result(
        f"Set for {due:%A %Y-%m-%d %H:%M}, {reminder.repeat}. Only the user can change or cancel it, on its card."
    )


@tool(allowed=lambda context: context.remembers)
def memory_read(context: TurnContext, by: Writer, key: str) -> Result:
    """Read a note."""
    kept = notes.notes_of(context.user, context.agent)
    places = [kept.entry_ids.index(entry.id) for entry in kept.entries if entry.name == key.strip()]
    return Result("", parts=[parts.notes(kept, len(kept.entry_ids), places)]) if places else Result("No such note.")


@tool(
    allowed=lambda context: context.is_owners,
    needs_approval=_always,
    folders=("capabilities/",),
    offered_as={"input": _ANY_OBJECT},
    keeps_result=True,
)
async def run_capability(context: TurnContext, by: Writer, name: str, input: dict | None = None) -> Result:
    """Run a listed capability, once the user approves."""
    capability = await in_tool_thread(_capability, context, name)
    return Result(await _run_capability(capability, input or {}))


def _capability(context: TurnContext, name: str) -> capabilities.Capability:
    if not SitePolicy.current().capabilities_enabled:
        raise ValidationError(_("Capabilities are switched off on this site. An administrator can enable them."))
    if not (capability := capabilities.capabilities_in(files.files_of(context.agent)).get(name)):
        raise ValidationError(_("There is no such capability."))
    return capability


@tool(allowed=lambda context: context.writable_blocks, needs_approval=_is_shared_persona, writes=True)
def core_memory_append(context: TurnContext, by: Writer, block: str, content: str) -> Result:
    """Add a line to a block that you always see: human (the user), persona (you) or working_context (this chat)."""
    return _written(blocks.block_append(by=by, content=content, **_block(context, block)))


@tool(allowed=lambda context: context.writable_blocks, needs_approval=_is_shared_persona, writes=True)
def core_memory_replace(context: TurnContext, by: Writer, block: str, old: str, new: str) -> Result:
    """Replace exact text in a block."""
    return _written(blocks.block_replace(by=by, old=old, new=new, **_block(context, block)))


def _block(context: TurnContext, name: str) -> dict[str, Any]:
    if name not in context.writable_blocks:
        message = _("That block cannot be written here. Use one of: %(names)s.")
        raise ValidationError(message % {"names": ", ".join(context.writable_blocks)})
    if name != Block.Name.WORKING_CONTEXT:
        _check_on_record(context)
    return {"name": name, "agent": context.agent, "conversation_id": context.conversation.pk}


@tool(
    allowed=lambda context: context.may_edit_agent,
    needs_approval=_always,
    asks_again=_replaces_a_skill,
    folders=("prompts/",),
)
def promote_prompt(context: TurnContext, by: Writer, name: str) -> Result:
    """Turn a useful draft into a skill that is always in force, once the user approves."""
    files.draft_promote(by=by, agent=context.agent, name=name)
    return Result()
