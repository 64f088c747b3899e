"""Summarisers, and the loop that answers the core's requests for summaries."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from . import _native
from ._native import SummaryRequest
from ._observe import logger
from ._values import utf8

Done_co = TypeVar("Done_co", covariant=True)
InThread = Callable[..., Awaitable[Any]]


class Summarizer:
    """A plain or async function that answers a `SummaryRequest` with text, and what it has written.

    `model` and `window` size the requests; the window defaults to the catalogue's. Keep one for the
    life of the process, and one for each tenant. If the function raises, the request is fitted
    without that summary.
    """

    def __init__(
        self,
        summarize: Callable[[SummaryRequest], str | None | Awaitable[str | None]],
        *,
        model: str,
        window: int | None = None,
    ) -> None:
        self.summarize = summarize
        self._native = _native.Summarizer(model, window)


class Job(Protocol[Done_co]):
    def poll(self) -> SummaryRequest | Done_co: ...
    def handle_summary(self, text: str, has_failed: bool) -> None: ...


def finish(job: Job[Done_co], summarizer: Summarizer | None) -> Done_co:
    while isinstance(step := job.poll(), SummaryRequest):
        assert summarizer is not None
        try:
            reply: object = summarizer.summarize(step)
        except Exception as error:  # noqa: BLE001 (`_answer` logs it)
            reply = error
        if isinstance(reply, Awaitable):
            getattr(reply, "close", bool)()
            raise TypeError("an async summariser needs `afit` or an async client")
        _answer(job, reply)
    return step


async def afinish(job: Job[Done_co], summarizer: Summarizer | None, in_thread: InThread) -> Done_co:
    """Nothing here blocks the event loop, and no thread waits for an async summariser."""
    while isinstance(step := await in_thread(job.poll), SummaryRequest):
        assert summarizer is not None
        try:
            reply = await in_thread(summarizer.summarize, step)
            if isinstance(reply, Awaitable):
                reply = await reply
        except Exception as error:  # noqa: BLE001 (`_answer` logs it)
            reply = error
        _answer(job, reply)
    done: Done_co = step
    return done


def _answer(job: Job[Any], reply: object) -> None:
    if isinstance(reply, str):
        job.handle_summary(utf8(reply).decode(), False)
    elif isinstance(reply, Exception):
        logger.warning("the summariser failed", exc_info=reply)
        # Its message may quote the conversation or a key, which no report holds.
        job.handle_summary(f"the summariser raised {type(reply).__name__}", True)
    else:
        job.handle_summary(f"the summariser returned {type(reply).__name__}, not str", True)
