"""A message's content as Chat Completions parts, and the core's edits carried back to its blocks.

A part only stands in for a block, to be priced and cut. It names the block's position, so the caller's
own block comes back, and nothing depends on converting a part in reverse.
"""

import json
from typing import Any

from ._media import media_part

Block = str | dict[str, Any]
Content = str | list[Block]

_POSITION = "_at"
# What the core reads on a part beside its content: cache markers, and what bears on the price of media.
_SETTINGS = ("cache_control", "prompt_cache_breakpoint", "detail", "title", "context", "citations")


def to_parts(content: Content) -> Content:
    if not isinstance(content, list):
        return content
    return [{**_part(block), _POSITION: at} for at, block in enumerate(content)]


def from_parts(parts: Content, content: Content) -> Content:
    """`content` with the edits that were made to its `parts`."""
    if isinstance(parts, str):
        return parts
    return [block for part in parts for block in _blocks(part, content)]


def settings(block: dict[str, Any]) -> dict[str, Any]:
    """LangChain's own blocks keep a provider's fields in `extras`, or in `metadata`."""
    holders = (block.get("metadata"), block.get("extras"), block)
    return {key: one[key] for one in holders if isinstance(one, dict) for key in _SETTINGS if key in one}


def _part(block: Block) -> dict[str, Any]:
    if isinstance(block, str):
        return _text(block)
    # Most blocks are plain text, and this test is several times faster than a pattern.
    if block.get("type") == "text" and isinstance(block.get("text"), str):
        return block if len(block) == 2 else _text(block["text"]) | _citations(block) | settings(block)
    match block:
        case {"text": str(text), **rest} if not rest:
            return _text(text)
        case {"json": value, **rest} if rest in ({}, {"type": "json"}):
            return _text(json.dumps(value, ensure_ascii=False, default=str))
        case {"type": "reasoning", "extras": {"signature": str(signature)}}:
            return {"type": "thinking", "thinking": block.get("reasoning", ""), "signature": signature}
        case {"type": "non_standard", "value": dict(own)}:
            return _part(own)
        case {"cachePoint": _}:
            # As a cache marker, it outlives the text that it follows.
            return _text("") | {"cache_control": block}
    if media := media_part(block):
        return media | settings(block)
    if block.get("type") in ("text", "file") and not isinstance(block.get("file"), dict):
        # A row of data, such as a directory's entry, which the core would mistake for a part.
        return {"row": block}
    return block


def _blocks(part: Any, content: Content) -> list[Block]:
    if _POSITION not in part:
        match part:
            case {"text": text, "cache_control": {"cachePoint": _} as point}:
                return [_text(text), point]
        return [part]
    block = content[part[_POSITION]]
    # The core rewrites only text. Any other part stays whole or is replaced.
    if part.get("type") != "text":
        return [block]
    before = _part(block)
    if isinstance(block, dict) and "citations" in before and "citations" not in part:
        return [{key: value for key, value in block.items() if key not in ("citations", "annotations")}]
    if part["text"] == before.get("text", ""):
        return [block]
    if isinstance(block, str):
        return [part["text"]]
    if "text" in block:
        return [block | {"text": part["text"]}]
    return _blocks({key: value for key, value in part.items() if key != _POSITION}, content)


def _citations(block: dict[str, Any]) -> dict[str, Any]:
    """LangChain's own text block has Claude's citations as annotations."""
    return {"citations": block["annotations"]} if block.get("annotations") else {}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
