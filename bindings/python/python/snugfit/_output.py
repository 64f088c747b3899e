"""Caps a tool's output before it reaches a conversation, and reads the rest back."""

import functools
import json
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, overload

from . import _native
from ._native import OUTPUT_BUDGET, Store
from ._observe import OnReport, publish
from ._report import Report

Output = TypeVar("Output")
Arguments = ParamSpec("Arguments")


class Capped(Generic[Output]):
    """A tool's output within its budget: the very object if it fitted, and text if it was cut."""

    __slots__ = ("output", "report")

    def __init__(self, output: Output | str, report: Report) -> None:
        self.output = output
        self.report = report

    def __repr__(self) -> str:
        return repr(self.report)


def cap(
    output: Output,
    budget: int = OUTPUT_BUDGET,
    *,
    model: str | None = None,
    store: Store | None = None,
    call: object = None,
    expected_total: int | None = None,
    on_report: OnReport | None = None,
) -> Capped[Output]:
    """Brings text, or any other value as JSON, within `budget` tokens. JSON stays JSON.

    With a `store`, the marker names a handle for `read_more`. The `call`'s arguments and the
    `expected_total` of rows help to notice an output that was cut before it got here.
    """
    text, account = _native.cap(output, budget, model, call, expected_total, store)
    return Capped(output if text is None else text, publish(Report(account), on_report))


class _Decorator(Protocol):
    @overload
    def __call__(
        self, tool: Callable[Arguments, Coroutine[Any, Any, Output]], /
    ) -> Callable[Arguments, Coroutine[Any, Any, Output | str]]: ...
    @overload
    def __call__(self, tool: Callable[Arguments, Output], /) -> Callable[Arguments, Output | str]: ...


def capped(
    budget: int = OUTPUT_BUDGET,
    *,
    model: str | None = None,
    store: Store | None = None,
    on_report: OnReport | None = None,
) -> _Decorator:
    """Decorates a plain or async tool function, so that `cap` is applied to what it returns."""
    import inspect

    if callable(budget):
        raise TypeError("write @snugfit.capped(), with parentheses")
    # Refuses bad settings now, and not after the tool has had its effect.
    _native.cap("", budget, model, None, None, None)

    def decorate(tool: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(tool)

        def shorten(output: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            call = {name: value for name, value in bound.arguments.items() if isinstance(value, str | int)}
            return cap(output, budget, model=model, store=store, call=call, on_report=on_report).output

        @functools.wraps(tool)
        def plain(*args: Any, **kwargs: Any) -> Any:
            return shorten(tool(*args, **kwargs), args, kwargs)

        @functools.wraps(tool)
        async def awaited(*args: Any, **kwargs: Any) -> Any:
            from asyncio import to_thread

            return await to_thread(shorten, await tool(*args, **kwargs), args, kwargs)

        return awaited if inspect.iscoroutinefunction(tool) else plain

    return decorate


def read_more(
    arguments: Mapping[str, Any] | str, store: Store, *, budget: int = OUTPUT_BUDGET, model: str | None = None
) -> str:
    """Answers a model's call of the `read_more` tool. What is wrong with a call is said in the answer."""
    return _native.read_more(arguments, store, budget, model)


def read_more_tool(format: str = "openai-chat") -> dict[str, Any]:
    """The definition of `read_more`, as an entry for the tools of a request in `format`."""
    tool: dict[str, Any] = json.loads(_native.read_more_tool(format))
    return tool
