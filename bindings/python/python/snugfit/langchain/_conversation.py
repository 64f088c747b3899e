"""One fit of LangChain's messages."""

import itertools
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage

from .._fit import Fitter
from .._native import Fitting
from ._entries import Entry, join, split


class Conversation:
    """The messages as a Chat Completions request with these other `fields`."""

    def __init__(self, messages: list[BaseMessage], fields: dict[str, Any], options: dict[str, Any]) -> None:
        self._messages = messages
        self._pieces = [(at, piece) for at, message in enumerate(messages) for piece in split(message)]
        pinned = set(options.get("pin") or ())
        pin = [index for index, (at, _) in enumerate(self._pieces) if at in pinned]
        # A position that holds no message is the core's to refuse.
        pin += [at if at < 0 else max(at, len(self._pieces)) for at in pinned if not 0 <= at < len(messages)]
        self._fitter = Fitter(**{**options, "format": "openai-chat", "pin": pin})
        entries = [piece.entry for _, piece in self._pieces]
        self._fitting = Fitting({**fields, "messages": entries}, self._fitter.settings)

    def fit(self) -> list[BaseMessage]:
        return self._restore(self._fitter.finish(self._fitting).request["messages"])

    async def afit(self) -> list[BaseMessage]:
        return self._restore((await self._fitter.afinish(self._fitting)).request["messages"])

    def _restore(self, entries: list[Entry]) -> list[BaseMessage]:
        origins = self._fitting.origins()
        if origins is None:
            return self._messages
        messages: list[BaseMessage] = []
        for at, run in itertools.groupby(zip(origins, entries, strict=True), self._source):
            if at is None:
                # The only entry that the core adds is its note.
                messages += [HumanMessage(entry["content"]) for _, entry in run]
            else:
                kept = [(self._pieces[origin][1], entry) for origin, entry in run if origin is not None]
                messages.append(join(self._messages[at], kept))
        return messages

    def _source(self, fitted: tuple[int | None, Entry]) -> int | None:
        origin, _ = fitted
        return None if origin is None else self._pieces[origin][0]
