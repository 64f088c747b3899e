"""Reports, and the errors that carry them."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ._native import Account


class _Pickled(NamedTuple):
    as_json: str
    as_text: str

    def json(self) -> str:
        return self.as_json

    def text(self) -> str:
        return self.as_text


class Report(Mapping[str, Any]):
    """What snugfit did or found. Each field of the JSON report is both a key and an attribute.

    It prints readably, and `dict(report)` is ready for `json.dumps`. It holds no message text.
    """

    __slots__ = ("_account", "_parsed")

    def __init__(self, account: Account | _Pickled) -> None:
        self._account = account
        self._parsed: dict[str, Any] | None = None

    @property
    def _fields(self) -> dict[str, Any]:
        if self._parsed is None:
            self._parsed = json.loads(self.to_json())
        return self._parsed

    def to_json(self) -> str:
        """One line, as `snugfit fit --report` writes it."""
        return self._account.json()

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"this report has no {name!r}")
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        return self._account.text()

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (_Pickled(self.to_json(), repr(self)),)


class Error(Exception):
    """A request did not come back, and `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class ContextOverflow(Error):
    """What must stay is over the budget. `report` adds `needed`, `largest` and `remedies`."""


class RejectedInput(Error):
    """The request has a finding of a kind in `fail_on`. `report` adds those under `fatal`."""


class InvalidRequest(Error, ValueError):
    """The request or an option cannot be used. `report` has `kind`, `why` and usually `at`."""


for _public in (Report, Error, ContextOverflow, RejectedInput, InvalidRequest):
    _public.__module__ = "snugfit"
