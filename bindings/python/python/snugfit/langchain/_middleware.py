"""Middleware for LangChain's `create_agent`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import TypeAdapter

from .._fit import Fitter
from .._native import Store
from .._output import read_more, read_more_tool
from ._conversation import Conversation
from ._messages import name_of


class SnugfitMiddleware(AgentMiddleware[Any, Any, Any]):
    """Fits each call that an agent makes to its model. The agent's state keeps the whole history.

    The options are those of `snugfit.fit`. With a `store`, the agent also gets the `read_more` tool.
    """

    def __init__(self, budget: int | None = None, **options: Any) -> None:
        self._options = {"budget": budget, **options}
        # Refuses a bad option now, and not at the agent's first call.
        Fitter(**self._options)
        self.tools = [_read_more(store)] if (store := options.get("store")) else []

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(_with_messages(request, self._conversation(request).fit()))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(_with_messages(request, await self._conversation(request).afit()))

    def _conversation(self, request: ModelRequest[Any]) -> Conversation:
        tools = [definition for tool in request.tools for definition in _definitions(tool)]
        if schema := getattr(request.response_format, "schema", None):
            parameters = schema if isinstance(schema, dict) else TypeAdapter(schema).json_schema()
            tools.append({"type": "function", "function": {"name": "response", "parameters": parameters}})
        reply = request.model_settings.get("max_tokens") or getattr(request.model, "max_tokens", None)
        fields = {"model": name_of(request.model), "tools": tools, "max_tokens": reply}
        system: list[BaseMessage] = [request.system_message] if request.system_message else []
        pin = [at + len(system) for at in self._options.get("pin") or ()]
        return Conversation([*system, *request.messages], fields, {**self._options, "pin": pin})


def _definitions(tool: BaseTool | dict[str, Any]) -> list[dict[str, Any]]:
    if not isinstance(tool, dict) or tool.keys() & {"input_schema", "parameters", "title", "toolSpec"}:
        return [convert_to_openai_tool(tool)]
    # LangChain refuses the other providers' own spellings, or keeps only the name.
    declared = tool.get("function_declarations") or tool.get("functionDeclarations")
    return declared or [{"type": "function" if "name" in tool else "built_in", **tool}]


def _with_messages(request: ModelRequest[Any], messages: list[Any]) -> ModelRequest[Any]:
    return request.override(messages=messages[1:] if request.system_message else messages)


def _read_more(store: Store) -> StructuredTool:
    function = read_more_tool()["function"]
    return StructuredTool(
        name=function["name"],
        description=function["description"],
        args_schema=function["parameters"],
        func=lambda **arguments: read_more(arguments, store),
    )
