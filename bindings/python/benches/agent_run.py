"""Agents' conversations: made of Python's own manual and the source of its library, or recorded."""

import json
import random
import sysconfig
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import snugfit

Messages = list[dict[str, Any]]

MODEL = "gpt-4o"
PROSE = " ".join(" ".join(topics.values()).split())
CODE = "".join(path.read_text("utf-8") for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))


def tokens(messages: Messages) -> int:
    return int(snugfit.count(messages, model=MODEL).tokens)


class AgentRun:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def history(self, size: int) -> Messages:
        """The shortest run with `size` tokens."""
        messages: Messages = [{"role": "system", "content": self._excerpt(PROSE, 600, 600)}]
        while size > 0:
            turn = self.turn()
            messages += turn
            size -= tokens(turn)
        return messages

    def turn(self) -> Messages:
        """A request, and one to three calls whose results have 300 bytes to 3 KB."""
        messages: Messages = [{"role": "user", "content": self._excerpt(PROSE, 40, 400)}]
        for _ in range(self._random.randint(1, 3)):
            name = f"call_{self._random.getrandbits(64):x}"
            function = {"name": "read", "arguments": json.dumps({"query": self._excerpt(PROSE, 10, 40)})}
            calls = [{"id": name, "type": "function", "function": function}]
            messages.append(
                {"role": "assistant", "content": self._excerpt(PROSE, 40, 300), "tool_calls": calls}
            )
            messages.append({"role": "tool", "tool_call_id": name, "content": self._result()})
        return messages

    def _result(self) -> str:
        source = self._random.choice([CODE, CODE, PROSE, None])
        if source:
            return self._excerpt(source, 300, 3000)
        rows = range(self._random.randint(5, 40))
        return json.dumps(
            [{"id": self._random.getrandbits(24), "title": self._excerpt(PROSE, 20, 60)} for _ in rows]
        )

    def _excerpt(self, text: str, least: int, most: int) -> str:
        start = self._random.randrange(len(text) - most)
        return text[start : start + self._random.randint(least, most)]


class RecordedRun(AgentRun):
    """Recorded conversations in a random order, one after another, without their system messages."""

    def __init__(self, seed: int, conversations: list[Messages]) -> None:
        super().__init__(seed)
        shuffled = self._random.sample(conversations, len(conversations))
        self._messages = (message for each in shuffled for message in each if message["role"] != "system")
        self._held: Messages = []

    def turn(self) -> Messages:
        """The messages up to the next call to the model."""
        turn, self._held = self._held, []
        for message in self._messages:
            if message["role"] == "assistant" and turn and turn[-1]["role"] != "assistant":
                self._held = [message]
                return turn
            turn.append(message)
        raise ValueError("the recorded conversations are too few for this size")
