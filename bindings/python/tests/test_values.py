import collections
import enum
import json
import random
import types
from typing import Any

import anthropic.types
import openai
import pytest
import snugfit
from google.genai import types as gemini
from openai.types.chat import ChatCompletionMessage
from samples import LOG, swamped


def as_snugfit_writes(value: Any) -> Any:
    """A mapping that is no dict comes back parsed from the JSON that was written for it."""
    request = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}], "metadata": value}
    return snugfit.fit(types.MappingProxyType(request), 100).request["metadata"]


def test_strings_survive_at_every_length() -> None:
    seeded = random.Random(1)
    for alphabet in ['ab"\\\n\r\t\b\f\0\x1f\x7fé世🙂', "a" * 60 + '"', "a\ud83d\n"]:
        texts = ["".join(seeded.choices(alphabet, k=length)) for length in range(140)]
        assert as_snugfit_writes(texts) == texts


def test_values_are_written_as_json_has_them() -> None:
    class Colour(enum.Enum):
        RED = "red"

    ordered = collections.OrderedDict(a=1, b=2)
    ordered.move_to_end("a")
    values = [True, None, -(10**30), 1e100, 0.1, (1, 2), {50256: -100}, ordered]
    assert json.dumps(as_snugfit_writes(values)) == json.dumps(values)
    assert as_snugfit_writes([Colour.RED, collections.deque([1]), openai.omit, b"abc"]) == [
        "red",
        [1],
        None,
        "YWJj",
    ]


@pytest.mark.parametrize(
    "value", [object(), {1, 2}, float("nan"), {(1, 2): 3}, gemini.GenerateContentConfig(tools=[len])]
)
def test_a_value_without_json_is_located(value: object) -> None:
    with pytest.raises(TypeError, match=r"request\[0\]\['content'\]: .* has no form in JSON"):
        snugfit.fit([{"role": "user", "content": value}], 100)


def test_cycles_and_endless_graphs_are_refused() -> None:
    cycle: list[Any] = []
    cycle.append(cycle)
    with pytest.raises(snugfit.InvalidRequest, match="inside itself"):
        snugfit.fit(cycle, 100)
    graph: Any = "x" * 100_000
    for _ in range(60):
        graph = [graph, graph]
    with pytest.raises(snugfit.InvalidRequest, match="64 MiB"):
        snugfit.fit(graph, 100)


def test_a_lone_surrogate_survives_beside_a_cut() -> None:
    request = swamped()
    request["messages"][0]["content"] = "Half an emoji: \ud83d"
    fitted = snugfit.fit(json.dumps(request, ensure_ascii=False), 1000).request
    assert json.loads(fitted)["messages"][0] == request["messages"][0]


def test_sdk_objects_count_as_their_json_and_stay_objects() -> None:
    request = swamped()
    request["messages"][1] = reply = ChatCompletionMessage.model_validate(request["messages"][1])
    fitted = snugfit.fit(request, 1000)
    assert fitted.request["messages"][1] is reply
    assert fitted.report == snugfit.fit(swamped(), 1000).report

    block = anthropic.types.ToolUseBlock(id="a", name="run", input={}, type="tool_use")
    result = {"type": "tool_result", "tool_use_id": "a", "content": LOG}
    messages = [
        request["messages"][0],
        {"role": "assistant", "content": [block]},
        {"role": "user", "content": [result]},
    ]
    fitted = snugfit.fit(messages, 1000, model="claude-sonnet-4-5")
    assert fitted.report.format == "anthropic" and fitted.request[1]["content"][0] is block


def test_gemini_takes_back_an_edited_content() -> None:
    contents = [
        gemini.UserContent("Run the tests."),
        gemini.ModelContent(gemini.Part.from_function_call(name="run", args={})),
        gemini.UserContent(gemini.Part.from_function_response(name="run", response={"log": LOG})),
    ]
    fitted = snugfit.fit(contents, 1000, model="gemini-2.5-flash").request
    assert "[snugfit:" in gemini.Content.model_validate(fitted[2]).model_dump_json()


def test_bytes_in_an_edited_message_stay_bytes() -> None:
    image = {"image": {"format": "gif", "source": {"bytes": b"GIF89a\x01\x00\x01\x00\x00\x00\x00;"}}}
    messages = [{"role": "user", "content": [image, {"text": "What is it?"}]}]
    request = {"modelId": "amazon.nova-pro-v1:0", "messages": messages}
    content = snugfit.fit(request, 8000, passages=["It is a dot."]).request["messages"][0]["content"]
    assert image in content and "It is a dot." in str(content)


def test_other_fields_are_shared_when_a_lone_input_is_edited() -> None:
    request = {"model": "gpt-4o", "input": "What is it?", "tools": openai.omit, "metadata": {"a": "b"}}
    fitted = snugfit.fit(request, 8000, passages=["It is a dot."]).request
    assert "It is a dot." in fitted["input"]
    assert fitted["tools"] is openai.omit and fitted["metadata"] is request["metadata"]
