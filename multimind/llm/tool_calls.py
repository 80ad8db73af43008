"""Assembles the tool calls of a streamed answer."""

import json
import secrets
from typing import Any

from multimind.llm.deltas import clean


class ToolCalls:
    """Assembles calls from fragments, which may lack an index or an id, or all carry the same index."""

    def __init__(self) -> None:
        self.calls: list[dict[str, Any]] = []

    def add(self, fragment: dict[str, Any]) -> None:
        function = fragment.get("function") or {}
        index, id, name = fragment.get("index"), fragment.get("id") or "", function.get("name") or ""
        arguments = function.get("arguments") or ""
        call = self._continued(index, id, name, bool(arguments))
        if call is None:
            self.calls.append(call := {"index": index, "id": "", "name": "", "arguments": ""})
        call["id"], call["name"] = call["id"] or clean(id), call["name"] or clean(name)
        call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        if fragment.get("extra_content"):
            call["extra_content"] = fragment["extra_content"]

    def _continued(self, index: int | None, id: str, name: str, has_arguments: bool) -> dict[str, Any] | None:
        candidates = [call for call in self.calls if index in (None, call["index"])]
        if not candidates:
            return None
        call = next((call for call in reversed(candidates) if id and call["id"] == id), candidates[-1])
        if not (name and call["name"]):
            return call
        is_another = name != call["name"] or id not in ("", call["id"])
        return None if is_another or (has_arguments and _is_json(call["arguments"])) else call

    def finished(self) -> list[dict[str, Any]]:
        result: dict[str, dict[str, Any]] = {}
        for call in self.calls:
            if call["name"]:
                # Nine letters and digits, the only form that Mistral's template takes.
                id = call["id"] if call["id"] and call["id"] not in result else secrets.token_hex(5)[:9]
                function = {"name": call["name"], "arguments": clean(call["arguments"]).strip() or "{}"}
                extra = {"extra_content": call["extra_content"]} if "extra_content" in call else {}
                result[id] = {"id": id, "type": "function", "function": function, **extra}
        return list(result.values())


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
