"""Requests that the tests share."""

from typing import Any

LOG = "\n".join(f"test {number} passed" for number in range(4000))


def chat(turns: int = 40) -> list[dict[str, Any]]:
    """About 130 tokens a turn, and a last question."""
    messages: list[dict[str, Any]] = []
    for turn in range(turns):
        messages.append({"role": "user", "content": f"Question {turn}?"})
        messages.append({"role": "assistant", "content": f"Answer {turn}: " + "and so on, " * 30})
    return [*messages, {"role": "user", "content": "And last?"}]


def swamped() -> dict[str, Any]:
    call = {"id": "a", "type": "function", "function": {"name": "run", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Run the tests."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": LOG},
    ]
    return {"model": "gpt-4o", "messages": messages}
