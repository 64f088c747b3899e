"""The calls on a whole request."""

import json
from typing import Any, Generic, TypeVar

from . import _native
from ._native import Account, Fitting, Settings, Store, Tokenizer
from ._observe import OnReport, current_span, publish
from ._report import ContextOverflow, RejectedInput, Report
from ._summaries import Summarizer, afinish, finish
from ._values import utf8

Request = TypeVar("Request")


class Fitted(Generic[Request]):
    """A request that is within its budget, in the form in which it was given, and its report."""

    __slots__ = ("report", "request")

    def __init__(self, request: Request, report: Report) -> None:
        self.request = request
        self.report = report

    def __repr__(self) -> str:
        return repr(self.report)


class Fitter:
    """Options that have been checked, for one call or many."""

    def __init__(
        self,
        *,
        summarizer: Summarizer | None = None,
        store: Store | None = None,
        tokenizer: Tokenizer | None = None,
        on_report: OnReport | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(summarizer, Summarizer | None):
            raise TypeError("summarizer: expected snugfit.Summarizer(function, model=...)")
        self.settings = Settings(options, tokenizer, summarizer._native if summarizer else None, store)
        self.summarizer = summarizer
        self.on_report = on_report

    def finish(self, fitting: Fitting) -> Fitted[Any]:
        try:
            return self._fitted(*finish(fitting, self.summarizer))
        except (ContextOverflow, RejectedInput) as refusal:
            publish(refusal.report, self.on_report, current_span())
            raise

    async def afinish(self, fitting: Fitting) -> Fitted[Any]:
        from asyncio import to_thread

        try:
            return self._fitted(*await afinish(fitting, self.summarizer, to_thread))
        except (ContextOverflow, RejectedInput) as refusal:
            publish(refusal.report, self.on_report, current_span())
            raise

    def _fitted(self, request: Any, account: Account) -> Fitted[Any]:
        return Fitted(request, publish(Report(account), self.on_report, current_span()))


def fit(request: Request, budget: int | None = None, **options: Any) -> Fitted[Request]:
    """Brings a request within `budget` input tokens, or within its model's window.

    `request` is a dict, a list of messages, or JSON as `bytes` or `str`, and is never changed. The
    result shares its unchanged messages. The options are those of a body's `"snugfit"` object
    (`model`, `window`, `passages`, `pin`, `strict` and so on), and `summarizer`, `store`, `tokenizer`
    and `on_report`.

    Raises `ContextOverflow` if what must stay is too big, and `InvalidRequest` for unusable input.
    """
    fitter = Fitter(budget=budget, **options)
    return fitter.finish(Fitting(request, fitter.settings))


async def afit(request: Request, budget: int | None = None, **options: Any) -> Fitted[Request]:
    """Like `fit`, off the event loop. Its summariser may be async."""
    fitter = Fitter(budget=budget, **options)
    return await fitter.afinish(Fitting(request, fitter.settings))


def count(request: object, *, tokenizer: Tokenizer | None = None, **options: Any) -> Report:
    """Counts a request as its provider will: `tokens`, `at_most`, `blocks` and `findings`."""
    return Report(_native.count(request, Settings(options, tokenizer)))


def truncate_context(
    messages: Request, max_tokens: int, *, tokenizer: Tokenizer | None = None, **options: Any
) -> Request:
    """Keeps a leading system message, and the newest messages up to the first that does not fit.

    A message's own `token_count` is used if it has one. The result is empty if the system message
    alone is over `max_tokens`. Unlike `fit`, this can lose the task, and marks nothing.
    """
    return _native.truncate_context(messages, max_tokens, Settings(options, tokenizer))


def window(messages: Request, keep: int, **options: Any) -> Request:
    """Keeps every system message and the last `keep` others, less tool results without their call."""
    return _native.window(messages, keep, Settings(options))


def diagnose(error: BaseException | str | bytes | dict[str, Any], status: int | None = None) -> Report:
    """Says whether a provider's error is an overflow: `overflow`, `cause`, `limit` and `requested`.

    `error` is an SDK's exception, or the body of a reply.
    """
    if isinstance(error, BaseException):
        # Where OpenAI's, Anthropic's and Google's SDKs keep the status and the parsed body.
        codes = (getattr(error, name, None) for name in ("status_code", "code"))
        status = status or next((code for code in codes if isinstance(code, int) and 0 < code < 600), None)
        bodies = (getattr(error, name, None) for name in ("body", "details", "response"))
        error = next((body for body in bodies if isinstance(body, dict)), str(error))
    if isinstance(error, dict):
        error = json.dumps(error, default=str)
    return Report(_native.diagnose(utf8(error) if isinstance(error, str) else error, status))
