"""LangChain's messages to a request and back."""

import functools
from collections.abc import Iterable
from typing import Any, overload

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import BaseMessage, convert_to_messages, convert_to_openai_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableLambda

from .._fit import Fitter
from .._native import Fitting

Messages = Iterable[Any] | PromptValue


class Conversation:
    """One fit of LangChain's messages, as a Chat Completions request with these other `fields`."""

    def __init__(self, messages: list[BaseMessage], fields: dict[str, Any], options: dict[str, Any]) -> None:
        self._entries: list[dict[str, Any]] = []
        self._sources: list[BaseMessage] = []
        starts = []
        for message in messages:
            starts.append(len(self._entries))
            entries = convert_to_openai_messages([message])
            self._entries += entries
            # Anthropic's `tool_result` blocks each become a message of their own.
            self._sources += [message] if len(entries) == 1 else convert_to_messages(entries)
        pin = [starts[at] if 0 <= at < len(starts) else at for at in options.get("pin") or ()]
        self._fitter = Fitter(**{**options, "format": "openai-chat", "pin": pin})
        self._fitting = Fitting({**fields, "messages": self._entries}, self._fitter.settings)
        self._messages = messages

    def fit(self) -> list[BaseMessage]:
        return self._restore(self._fitter.finish(self._fitting).request["messages"])

    async def afit(self) -> list[BaseMessage]:
        return self._restore((await self._fitter.afinish(self._fitting)).request["messages"])

    def _restore(self, entries: list[dict[str, Any]]) -> list[BaseMessage]:
        origins = self._fitting.origins()
        if origins is None:
            return self._messages
        return [self._message(entry, origin) for entry, origin in zip(entries, origins, strict=True)]

    def _message(self, entry: dict[str, Any], origin: int | None) -> BaseMessage:
        if origin is None:
            return convert_to_messages([entry])[0]
        source = self._sources[origin]
        # An edit changes only the content, so ids, calls, artifacts and metadata carry over.
        is_unchanged = entry is self._entries[origin]
        return source if is_unchanged else source.model_copy(update={"content": entry["content"]})


def name_of(model: object) -> str | None:
    """Each of LangChain's integrations keeps its model's name under one of these."""
    model = getattr(model, "bound", model)
    names = (getattr(model, field, None) for field in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), None)


@overload
def trim_messages(messages: None = None, **options: Any) -> Runnable[Messages, list[BaseMessage]]: ...
@overload
def trim_messages(messages: Messages, **options: Any) -> list[BaseMessage]: ...
def trim_messages(messages: Messages | None = None, **options: Any) -> Any:
    """Takes the place of LangChain's `trim_messages`, but keeps the task and marks every cut.

    `max_tokens` is the budget, and a chat model as `token_counter` names the model. Other options are
    those of `snugfit.fit`. With no messages, it returns a runnable for a chain.
    """
    options = _translated(**options)
    if messages is None:
        trim, atrim = functools.partial(_trim, options), functools.partial(_atrim, options)
        return RunnableLambda(trim, atrim, name="trim_messages")
    return _trim(options, messages)


def _trim(options: dict[str, Any], messages: Messages) -> list[BaseMessage]:
    return Conversation(convert_to_messages(messages), {}, options).fit()


async def _atrim(options: dict[str, Any], messages: Messages) -> list[BaseMessage]:
    return await Conversation(convert_to_messages(messages), {}, options).afit()


def _translated(
    max_tokens: int | None = None,
    token_counter: object = "approximate",
    strategy: str = "last",
    **options: Any,
) -> dict[str, Any]:
    if strategy != "last":
        raise ValueError('strategy: snugfit keeps the newest messages, so only "last" is possible')
    is_model = isinstance(getattr(token_counter, "bound", token_counter), BaseLanguageModel)
    if not is_model and "approximate" not in str(getattr(token_counter, "__name__", token_counter)):
        raise TypeError(
            "token_counter: snugfit counts tokens itself; pass a chat model, or `model=` its name"
        )
    # These ask for a valid history with its system message, which a fit always gives.
    for needless in ("start_on", "end_on", "include_system", "allow_partial", "text_splitter"):
        options.pop(needless, None)
    return {"budget": max_tokens, "model": name_of(token_counter), **options}
