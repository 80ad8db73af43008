"""Which tools a small model is offered: those that the conversation has called for.

Such a model uses whatever tool it is shown, and answers "how old is my cat?" by rewriting the profile. Tools come first
in a prompt, so one that has been called for stays for as long as its message is in the conversation.
"""

import re
from collections.abc import Collection

from chat.prompt.gather import ONBOARDING_TOOLS, Knowledge
from identities.agents import paths

# Of the tools that write to overlapping stores, it never gets these. Facts and recall remember without them.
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


def uncalled_for(known: Knowledge) -> Collection[str]:
    """The names of the tools to leave out."""
    lines = [*known.dialogue.history, known.dialogue.newest]
    words = "\n".join(f"{line.words[:CUE_CHARACTERS]}\n{line.words[-CUE_CHARACTERS:]}" for line in lines)
    left_out = _NEVER | {name for name, cue in _PATTERNS.items() if not cue.search(words)}
    if not known.texts.notes.entries:
        left_out.add("memory_read")
    is_new = any(file.path == paths.BOOTSTRAP and file.current.text for file in known.texts.files)
    return left_out - ONBOARDING_TOOLS if is_new else left_out
