"""The `{{macros}}` of character cards. The prompt fills in `{{char}}` and `{{user}}`, and knows no others."""

import re

_MAX_NESTING = 4
_MACRO = re.compile(r"\{\{((?:[^{}]|\{\{(?:char|user)\}\})*+)\}\}", re.IGNORECASE)
_NAME_AND_ARGUMENTS = re.compile(r"(//|[#/]?\w*)\s*(::|:|)(.*)", re.DOTALL)
_COMMA = re.compile(r"(?<!\\),")

_EQUIVALENTS = {
    "user": "{{user}}",
    **dict.fromkeys(("char", "bot", "group", "charifnotgroup"), "{{char}}"),
    **dict.fromkeys(("original", "trim", "noop"), ""),
    "newline": "\n",
    "space": " ",
}
_CHOICES = ("random", "pick")
# In the program that a card was made for, these never reach the model either.
_SILENT = ("//", "comment", "hidden_key", "banned", "setvar", "addvar", "setglobalvar", "addglobalvar")


def resolved(text: str, lost: set[str]) -> str:
    """The text with each macro replaced by what it stands for, or left as written where nothing can.

    The macros whose effect is not kept are added to `lost`.
    """
    for _depth in range(_MAX_NESTING):
        text = _MACRO.sub(lambda found: _value(found, lost), text)
    return text


def _value(macro: re.Match[str], lost: set[str]) -> str:
    name, separator, arguments = _NAME_AND_ARGUMENTS.findall(macro[1].strip())[0]
    name = name.lower()
    if name in _EQUIVALENTS and not arguments:
        return _EQUIVALENTS[name]
    if name == "reverse":
        return arguments[::-1]
    lost.add(f"{{{{{name}}}}}")
    if name in _CHOICES and arguments:
        options = arguments.split("::") if separator == "::" else _COMMA.split(arguments)
        return options[0].replace("\\,", ",").strip()
    return "" if name in _SILENT else macro[0]
