"""`trim_messages`, with the arguments of LangChain's own."""

import functools
from collections.abc import Iterable
from typing import Any, overload

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableLambda

from ._conversation import Conversation

Messages = Iterable[Any] | PromptValue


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
