"""A request to a language model comes back valid and within its token budget, or is refused with a
breakdown of what is too big. Nothing is ever cut silently.
"""

import os

from . import _native
from ._boto3 import protect_boto3
from ._fit import Fitted, afit, count, diagnose, fit, truncate_context, window
from ._http import AsyncTransport, Transport, async_http_client, http_client
from ._native import VERSION, Store, SummaryRequest, Tokenizer, clear_cache
from ._output import Capped, cap, capped, read_more, read_more_tool
from ._report import ContextOverflow, Error, InvalidRequest, RejectedInput, Report
from ._stats import Stats
from ._summaries import Summarizer

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork, after_in_parent=_native.after_fork, after_in_child=_native.after_fork
    )

__version__ = VERSION
__all__ = [
    "AsyncTransport",
    "Capped",
    "ContextOverflow",
    "Error",
    "Fitted",
    "InvalidRequest",
    "RejectedInput",
    "Report",
    "Stats",
    "Store",
    "Summarizer",
    "SummaryRequest",
    "Tokenizer",
    "Transport",
    "afit",
    "async_http_client",
    "cap",
    "capped",
    "clear_cache",
    "count",
    "diagnose",
    "fit",
    "http_client",
    "protect_boto3",
    "read_more",
    "read_more_tool",
    "truncate_context",
    "window",
]
