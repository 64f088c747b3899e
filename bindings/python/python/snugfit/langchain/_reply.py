"""All that an `AIMessage` sends, as the fields of a Chat Completions message.

The core never edits a reply in this format, so there is no way back.
"""

import json
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage

from ._content import Block, settings, to_parts

_CALLS = ("tool_use", "tool_call", "invalid_tool_call", "function_call")


def reply(message: AIMessage) -> dict[str, Any]:
    raw = message.additional_kwargs
    calls = [_call(call) for call in (*message.tool_calls, *message.invalid_tool_calls)]
    fields = _content(message.content, calls) | {key: raw[key] for key in ("refusal", "audio") if key in raw}
    if calls:
        return fields | {"tool_calls": calls}
    # `ChatOpenAI` falls back on the calls as the provider wrote them.
    return fields | {key: raw[key] for key in ("tool_calls", "function_call") if key in raw}


def _content(content: str | list[Block], calls: list[dict[str, Any]]) -> dict[str, Any]:
    """A block that spells a call joins `calls`, which usually has it already."""
    if isinstance(content, str):
        return {"content": content}
    by_id = {call["id"]: call for call in calls}
    blocks, thoughts = [], []
    for block in content:
        if isinstance(block, str) or block.get("type") not in ("thinking", *_CALLS):
            blocks.append(block)
        elif block["type"] == "thinking":
            # The text may be a summary, and the core prices the rest from the signature.
            thoughts.append({"text": block.get("thinking", ""), "signature": block.get("signature")})
        elif call := by_id.get(_id(block)):
            call |= settings(block)
        else:
            calls.append(_call(block) | settings(block))
    return {"content": to_parts(blocks)} | ({"reasoning_details": thoughts} if thoughts else {})


def _call(call: Mapping[str, Any]) -> dict[str, Any]:
    arguments = call.get("args", call.get("input", call.get("arguments")))
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    return {"id": _id(call), "function": {"name": call.get("name"), "arguments": arguments}}


def _id(call: Mapping[str, Any]) -> object:
    return call.get("call_id") or call.get("id")
