"""Choosing the tools that a model is offered.

A small window is taken for the sign of a small model. That uses whatever tool it is shown, and answers "how old is my
cat?" by rewriting the profile, so it is offered only those that the conversation has called for.
"""

import re
from collections.abc import Sequence

from chat.conversations.context import TurnContext
from chat.prompt.build import json_tokens
from chat.prompt.gather import ONBOARDING_TOOLS, Knowledge
from chat.tools.calls import Access
from chat.tools.definitions import TOOLS
from chat.tools.outside import server_tools, web_tools
from chat.tools.registry import Tool
from chat.tools.shortlist import Described, shortlist
from identities.agents import paths
from identities.budget import fitting, prompt_room
from multimind.llm.wire import SMALL_WINDOW_TOKENS

TOOLS_SHARE = 0.33  # of the prompt
SERVERS_SHARE = 0.15  # what servers' tools can count on, if the agent's own leave less

# Of the tools that write to overlapping stores, a small model never gets these. Facts and recall do without.
_NEVER = {"memory_write", "core_memory_append", "core_memory_replace"}

_CUES = {
    "update_profile": r"\bprofile\b|\bcall me\b|\bmy name is\b|资料|档案|叫我|我的?名字[是叫](?!什么|啥)|改名",
    "propose_forgetting": r"\b(?:forget|erase|delete)\b|忘[掉记了]|删[掉除]|抹[掉去]|清除",
    "set_reminder": r"\bremind|\b(?:wake|ping|nudge) me\b|提醒|叫醒|闹钟",
    "search_memory": r"\b(?:search|look (?:up|through|back))\b|\b(?:do|can) you (?:remember|recall)\b"
    r"|搜|[查找翻]一?[下查找翻]|记得",
    "canvas_write": r"\bcanvas|画布",
    "write_file": r"\.md\b|\b(?:skill|your (?:name|files?|personality|soul|identity))\b"
    r"|技能|你的(?:名字|性格|文件|人设)",
}
_PATTERNS = {name: re.compile(cue, re.IGNORECASE | re.ASCII) for name, cue in _CUES.items()}
CUE_CHARACTERS = 500  # at each end of a message


def offer(context: TurnContext, access: Access, loadable: Sequence[str], known: Knowledge) -> list[Described]:
    """The most useful tools that fit. `loadable` are the paths of what the agent can load or run on request."""
    if access is Access.NONE or not context.target.supports_tools:
        return []
    room = prompt_room(context.target)
    left_out = _uncalled_for(known) if context.target.context_tokens <= SMALL_WINDOW_TOKENS else ()
    usable = (
        _described(name, tool)
        for name, tool in TOOLS.items()
        if name not in left_out
        and tool.allowed(context)
        and (not tool.folders or any(path.startswith(tool.folders) for path in loadable))
        and (access is Access.ALL or not tool.needs_approval(context, {}))
    )
    offered = fitting(usable, json_tokens, int(room * TOOLS_SHARE))
    if access is not Access.ALL:  # nobody is there to approve an outside call
        return offered
    offered += [_described(name, tool) for name, tool in web_tools(context).items()]
    servers = [_described(name, tool) for name, tool in server_tools(context).items()]
    allowance = int(max(room * TOOLS_SHARE - json_tokens(offered), room * SERVERS_SHARE))
    return offered + shortlist(servers, allowance, context.conversation.pk, known.dialogue)


def names(tools: Sequence[Described]) -> list[str]:
    return [tool["function"]["name"] for tool in tools]


def _described(name: str, tool: Tool) -> Described:
    parameters = tool.own_schema or tool.schema | {"properties": {**tool.schema["properties"], **tool.offered_as}}
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": parameters}}


def _uncalled_for(known: Knowledge) -> set[str]:
    """The tools that a small model goes without. Tools come first in a prompt, so one stays for as long as its cue."""
    lines = known.dialogue.lines
    words = "\n".join(f"{line.words[:CUE_CHARACTERS]}\n{line.words[-CUE_CHARACTERS:]}" for line in lines)
    left_out = _NEVER | {name for name, cue in _PATTERNS.items() if not cue.search(words)}
    if not known.texts.notes.entries:
        left_out.add("memory_read")
    is_new = any(file.path == paths.BOOTSTRAP and file.current.text for file in known.texts.files)
    return left_out - ONBOARDING_TOOLS if is_new else left_out
