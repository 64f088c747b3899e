"""snugfit for LangChain. `trim_messages` needs `langchain-core`, and the middleware needs `langchain`."""

from typing import TYPE_CHECKING, Any

from ._messages import trim_messages

if TYPE_CHECKING:
    from ._middleware import SnugfitMiddleware

__all__ = ["SnugfitMiddleware", "trim_messages"]


def __getattr__(name: str) -> Any:
    if name != "SnugfitMiddleware":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._middleware import SnugfitMiddleware

    return SnugfitMiddleware
