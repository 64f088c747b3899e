"""One call to a model, as the HTTP transports and the boto3 hook share it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._fit import Fitter
from ._native import Exchange, Lessons
from ._observe import annotate, current_span, publish
from ._report import Error, Report
from ._summaries import InThread, afinish, finish

Outgoing = tuple[bytes | None, str | None]


class Guard(Fitter):
    """One client's options, and what replies have taught it."""

    def __init__(self, *, observe: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.observe = observe
        self.lessons = Lessons()


class Call:
    def __init__(self, guard: Guard, body: bytes, upstream: str, path: str, credential: str = "") -> None:
        is_signed = credential.startswith("AWS4-")
        self.exchange = Exchange(
            body=body,
            path=path,
            upstream=upstream,
            # A signature differs on every call, and what comes before it does not.
            credential=credential.partition(",")[0] if is_signed else credential,
            is_signed=is_signed,
            observe=guard.observe,
            settings=guard.settings,
            lessons=guard.lessons,
        )
        self._guard = guard
        # A streamed reply may end under another span.
        self._span = current_span()
        self._has_ended = False

    def outgoing(self) -> Outgoing:
        """The body to send, or `None` for the one that came, and a beta to name. Raises a refusal."""
        with self._polling():
            return finish(self.exchange, self._guard.summarizer)

    async def aoutgoing(self, in_thread: InThread) -> Outgoing:
        with self._polling():
            return await afinish(self.exchange, self._guard.summarizer, in_thread)

    @contextmanager
    def _polling(self) -> Iterator[None]:
        try:
            yield
        except Error as refusal:
            self._has_ended = True
            publish(refusal.report, self._guard.on_report, self._span)
            raise
        # The span may have ended by the time that the reply has.
        if self._span is not None and (account := self.exchange.account()):
            annotate(self._span, account)

    def end(self) -> None:
        """Publishes the report, once, with what the reply has shown."""
        if not self._has_ended:
            self._has_ended = True
            self.exchange.handle_end()
            if account := self.exchange.account():
                publish(Report(account), self._guard.on_report, self._span)
