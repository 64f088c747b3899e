"""All that an `AIMessage` sends, as the fields of a Chat Completions message."""

import json
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage

from ._content import Block, Content, settings, to_parts

_CALLS = ("tool_use", "tool_call", "invalid_tool_call", "function_call")


def reply(message: AIMessage) -> dict[str, Any]:
    raw = message.additional_kwargs
    calls = [_call(call) for call in (*message.tool_calls, *message.invalid_tool_calls)]
    fields = {"content": _content(message.content, calls)}
    fields |= {key: raw[key] for key in ("refusal", "audio") if key in raw}
    if calls:
        return fields | {"tool_calls": calls}
    # `ChatOpenAI` falls back on the calls as the provider wrote them.
    return fields | {key: raw[key] for key in ("tool_calls", "function_call") if key in raw}


def _content(content: Content, calls: list[dict[str, Any]]) -> Content:
    """A block that spells a call joins `calls`, which usually has it already. Empty text holds its place."""
    if isinstance(content, str):
        return content
    by_id = {call["id"]: call for call in calls}
    blocks: list[Block] = []
    for block in content:
        if isinstance(block, str) or block.get("type") not in _CALLS:
            blocks.append(block)
            continue
        blocks.append("")
        if call := by_id.get(_id(block)):
            call |= settings(block)
        else:
            calls.append(_call(block) | settings(block))
    return to_parts(blocks)


def _call(call: Mapping[str, Any]) -> dict[str, Any]:
    arguments = call.get("args", call.get("input", call.get("arguments")))
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    return {"id": _id(call), "function": {"name": call.get("name"), "arguments": arguments}}


def _id(call: Mapping[str, Any]) -> object:
    return call.get("call_id") or call.get("id")
