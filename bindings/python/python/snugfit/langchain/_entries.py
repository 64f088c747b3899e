"""A LangChain message as entries of a Chat Completions history, and back."""

import itertools
from typing import Any, NamedTuple

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

from ._content import Block, Content, from_parts, settings, to_parts
from ._reply import reply

Entry = dict[str, Any]


class Piece(NamedTuple):
    """An entry, and the content that it stands for."""

    entry: Entry
    content: Content
    result: dict[str, Any] | None = None
    """The `tool_result` block that holds the content, if one does."""

    def restore(self, fitted: Entry) -> Content:
        if fitted is self.entry:
            return [self.result] if self.result else self.content
        content = from_parts(fitted["content"], self.content)
        return [self.result | {"content": content}] if self.result else content


def split(message: BaseMessage) -> list[Piece]:
    """One piece, unless the message has Anthropic's `tool_result` blocks, which need an entry each."""
    fields, content = _fields(message), message.content
    if isinstance(message, AIMessage):
        return [Piece(fields | reply(message), content)]
    if isinstance(content, str) or not content:
        return [Piece(fields | {"content": content}, content)]
    pieces = []
    for are_results, run in itertools.groupby(content, _is_result):
        blocks: list[Any] = list(run)
        if are_results:
            pieces += [_result(block) for block in blocks]
        else:
            pieces.append(Piece(fields | {"content": to_parts(blocks)}, blocks))
    return pieces


def join(message: BaseMessage, kept: list[tuple[Piece, Entry]]) -> BaseMessage:
    """An edit changes only the content, so ids, calls, artifacts and metadata carry over."""
    contents = [piece.restore(fitted) for piece, fitted in kept]
    content = contents[0] if len(contents) == 1 else [block for blocks in contents for block in blocks]
    return message if content == message.content else message.model_copy(update={"content": content})


def _fields(message: BaseMessage) -> Entry:
    match message:
        case AIMessage():
            role = "assistant"
        case ToolMessage():
            return _answer(message.tool_call_id, message.status == "error")
        case HumanMessage():
            role = "user"
        case SystemMessage():
            role = "system"
        case ChatMessage():
            role = message.role
        case FunctionMessage():
            role = "function"
        case _:
            raise TypeError(f"messages: a {type(message).__name__} cannot be sent to a model")
    name = message.name or message.additional_kwargs.get("name")
    return {"role": role, "name": name} if name else {"role": role}


def _is_result(block: Block) -> bool:
    return isinstance(block, dict) and block.get("type") == "tool_result" and "tool_use_id" in block


def _result(block: dict[str, Any]) -> Piece:
    content = block.get("content", "")
    entry = _answer(block["tool_use_id"], bool(block.get("is_error"))) | settings(block)
    return Piece(entry | {"content": to_parts(content)}, content, block)


def _answer(call_id: str, is_error: bool) -> Entry:
    return {"role": "tool", "tool_call_id": call_id, "is_error": is_error}
