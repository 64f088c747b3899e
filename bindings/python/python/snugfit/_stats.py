"""Percentiles over the reports of one process."""

from . import _native
from ._report import Report


class Stats:
    """How near calls come to their budgets, in bounded memory. Pass `on_report=stats.record`.

    Threads can share one.
    """

    def __init__(self) -> None:
        self._native = _native.Stats()

    def record(self, report: Report) -> None:
        """Adds the report of a fit or of a refusal."""
        self._native.record(report.to_json())

    def summary(self) -> Report:
        """The figures so far, as `snugfit stats` gives them."""
        return Report(self._native.summary())

    def __repr__(self) -> str:
        return repr(self.summary())
