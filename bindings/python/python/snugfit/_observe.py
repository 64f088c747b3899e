"""Where each report goes: the log, the current OpenTelemetry span and the caller's callback."""

import logging
import sys
from collections.abc import Callable
from typing import Any

from ._native import Account
from ._report import Report

logger = logging.getLogger("snugfit")

OnReport = Callable[[Report], object]


def current_span() -> Any:
    """The span that is being recorded. An application that has one has imported OpenTelemetry."""
    trace = sys.modules.get("opentelemetry.trace")
    span = trace.get_current_span() if trace else None
    return span if span is not None and span.is_recording() else None


def annotate(span: Any, account: Account) -> None:
    if span is not None and span.is_recording():
        span.set_attributes(account.attributes())


def publish(report: Report, on_report: OnReport | None, span: Any = None) -> Report:
    account = report._account
    assert isinstance(account, Account)
    if logger.isEnabledFor(logging.WARNING) and (warning := account.warning()):
        logger.warning("%s", warning, extra={"snugfit_report": report})
    annotate(span, account)
    if on_report is not None:
        try:
            on_report(report)
        except Exception:
            # A fault in monitoring must not fail the call that it watches.
            logger.exception("on_report failed")
    return report
