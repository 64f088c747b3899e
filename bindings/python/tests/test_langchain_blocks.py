"""What LangChain's messages hold is counted and survives a fit, judged by what its chat models send."""

import base64
import copy
import random
import struct
from typing import Any

import pytest
import snugfit
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_openai import ChatOpenAI
from samples import LOG, chat
from snugfit.langchain import trim_messages

# Neither is ever called: they only write the request.
OFFLINE: dict[str, Any] = {"api_key": "fake", "base_url": "http://127.0.0.1:9"}
CLAUDE = ChatAnthropic(model_name="claude-sonnet-4-5", **OFFLINE)
GPT = ChatOpenAI(model="gpt-4o", **OFFLINE)

TASK = HumanMessage("Run the tests.")
MARK = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
CACHE_POINT = {"cachePoint": {"type": "default"}}
URL = "https://example.com/a"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 200, 200) + random.Random(0).randbytes(30_000)
DATA = base64.b64encode(PNG).decode()
ROWS: list[Any] = [{"type": "file", "name": f"{number}.txt"} for number in range(400)]


def text(words: str, **fields: object) -> dict[str, Any]:
    return {"type": "text", "text": words, **fields}


def result(id: str, content: object, **fields: object) -> dict[str, Any]:
    return {"type": "tool_result", "tool_use_id": id, "content": content, **fields}


def calling(*ids: str) -> AIMessage:
    return AIMessage("", tool_calls=[{"id": id, "name": "run", "args": {}} for id in ids])


def sent(model: ChatAnthropic | ChatOpenAI, messages: list[BaseMessage], budget: int) -> Any:
    request = model._get_request_payload(trim_messages(messages, max_tokens=budget, token_counter=model))
    assert snugfit.count(request).tokens <= budget
    return request["messages"]


def trimmed(messages: list[BaseMessage], budget: int) -> list[Any]:
    return trim_messages(messages, max_tokens=budget, token_counter=CLAUDE)


def counted(messages: list[BaseMessage], model: str) -> snugfit.Report:
    reports: list[snugfit.Report] = []
    kept = trim_messages(messages, max_tokens=900_000, model=model, on_report=reports.append)
    assert all(one is other for one, other in zip(kept, messages, strict=True))
    return reports[0]


@pytest.mark.parametrize("holder", [HumanMessage, lambda blocks: ToolMessage(blocks, tool_call_id="a")])
def test_a_capped_result_block_still_answers_its_call(holder: type[BaseMessage]) -> None:
    [block] = sent(CLAUDE, [TASK, calling("a"), holder([result("a", LOG, **MARK)])], 2000)[2]["content"]
    assert block == result("a", block["content"], **MARK) and "[snugfit:" in block["content"]


def test_result_blocks_keep_their_order_and_flags() -> None:
    blocks: list[Any] = [result("a", LOG, is_error=True), result("b", "Fine."), text("Go on.")]
    messages = [TASK, calling("a", "b"), HumanMessage(blocks, id="m3")]
    capped, *rest = sent(CLAUDE, messages, 2000)[2]["content"]
    assert capped == result("a", capped["content"], is_error=True) and rest == blocks[1:]
    [answer] = trimmed(messages, 2000)[2:]
    assert answer.id == "m3" and answer.content[1] is messages[2].content[1]


def test_a_pin_holds_all_of_its_message() -> None:
    answer = HumanMessage([result("a", "Fine."), result("b", "Fine."), text("Go on.")])
    messages = [TASK, calling("a", "b"), answer, *convert_to_messages(chat()[1:])]
    kept = trim_messages(messages, max_tokens=1500, model="gpt-4o", pin=[2, 9])
    assert answer in kept and messages[9] in kept and messages[21] not in kept


IMAGE = {"inlineData": {"mimeType": "image/png", "data": DATA}}
NOTES = {"inlineData": {"mimeType": "text/plain", "data": base64.b64encode(LOG.encode()).decode()}}


@pytest.mark.parametrize(
    ("block", "part"),
    [
        ({"type": "file", "url": URL, "mime_type": "application/pdf"}, "application/pdf"),
        ({"type": "file", "source_type": "id", "id": "file-1"}, "application/pdf"),
        ({"type": "file", "file": {"file_id": "file-1"}}, "application/pdf"),
        ({"type": "document", "source": {"type": "url", "url": URL}}, "application/pdf"),
        ({"type": "image", "source": {"type": "url", "url": URL}}, "image/png"),
        ({"type": "image", "file_id": "file-1"}, "image/png"),
        ({"type": "image", "base64": DATA, "mime_type": "image/png"}, IMAGE),
        ({"type": "image", "url": f"data:image/png;base64,{DATA}"}, IMAGE),
        ({"type": "image", "source_type": "base64", "data": DATA, "mime_type": "image/png"}, IMAGE),
        ({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}, IMAGE),
        ({"type": "media", "mime_type": "image/png", "data": PNG}, IMAGE),
        ({"image": {"format": "png", "source": {"bytes": PNG}}}, IMAGE),
        ({"type": "text-plain", "text": LOG, "mime_type": "text/plain"}, NOTES),
        ({"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": LOG}}, NOTES),
        ({"type": "audio", "url": URL}, "audio/mpeg"),
        ({"type": "video", "url": URL}, "video/mp4"),
        ({"type": "media", "mime_type": "video/mp4", "file_uri": URL}, "video/mp4"),
        ({"type": "video", "base64": DATA}, {"inlineData": {"mimeType": "video/mp4", "data": DATA}}),
    ],
)
def test_media_costs_what_it_does_in_a_providers_own_format(block: dict[str, Any], part: object) -> None:
    part = {"fileData": {"mimeType": part, "fileUri": URL}} if isinstance(part, str) else part
    own = snugfit.count({"contents": [{"role": "user", "parts": [part]}]}, model="gemini-2.5-pro")
    assert counted([HumanMessage([block])], "gemini-2.5-pro").blocks["media"]["after"] == own.blocks["media"]


@pytest.mark.parametrize("block", [{"type": "new", "body": LOG}, {"type": "text", "text": [LOG]}, {"a": LOG}])
def test_an_unknown_block_costs_at_least_its_text(block: dict[str, Any]) -> None:
    assert counted([HumanMessage([block])], "gpt-4o").tokens >= counted([HumanMessage(LOG)], "gpt-4o").tokens


def test_rows_stay_or_go_whole() -> None:
    messages = [TASK, calling("a"), ToolMessage(ROWS, tool_call_id="a")]
    assert counted(messages, "gpt-4o").tokens < 20 * len(ROWS)
    *rows, gap = trimmed(messages, 2000)[2].content
    assert rows and rows == ROWS[: len(rows)] and gap["text"].startswith("[snugfit:")


def test_a_json_block_is_shortened_as_json() -> None:
    messages = [TASK, calling("a"), ToolMessage([{"json": ROWS}], tool_call_id="a")]
    [block] = trimmed(messages, 2000)[2].content
    assert block == text(block["text"]) and "0.txt" in block["text"] and "[snugfit:" in block["text"]


RAW_CALL = {"id": "a", "type": "function", "function": {"name": "run", "arguments": LOG}}


@pytest.mark.parametrize(
    "fields",
    [
        {"invalid_tool_calls": [{"id": "a", "name": "run", "args": LOG, "error": None}]},
        {"tool_calls": [{"id": "a", "name": "run", "args": {"log": LOG}}]},
        {"additional_kwargs": {"tool_calls": [RAW_CALL]}},
        {"additional_kwargs": {"function_call": RAW_CALL["function"]}},
    ],
)
def test_every_call_that_is_sent_is_counted(fields: dict[str, Any]) -> None:
    call = AIMessage("").model_copy(update=fields)
    messages = [
        TASK,
        call,
        ToolMessage("Bad.", tool_call_id="a"),
        AIMessage("Sorry."),
        HumanMessage("Again."),
    ]
    assert counted(messages, "gpt-4o").tokens == snugfit.count(GPT._get_request_payload(messages)).tokens
    assert "test 1 passed" not in str(sent(GPT, messages, 2000))


@pytest.mark.parametrize("is_parsed", [False, True])
def test_a_call_block_is_counted_once(is_parsed: bool) -> None:
    block = {"type": "tool_use", "id": "a", "name": "run", "input": {"log": LOG}}
    calls = [{"id": "a", "name": "run", "args": {"log": LOG}}] if is_parsed else []
    messages = [TASK, AIMessage([block], tool_calls=calls), ToolMessage("Fine.", tool_call_id="a")]
    assert (
        counted(messages, CLAUDE.model).tokens == snugfit.count(CLAUDE._get_request_payload(messages)).tokens
    )


def test_thinking_is_priced_from_its_signature() -> None:
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": DATA[100:8100]}
    call = AIMessage([thinking], tool_calls=calling("a").tool_calls)
    messages = [TASK, call, ToolMessage("Fine.", tool_call_id="a")]
    own = snugfit.count(CLAUDE._get_request_payload(messages))
    assert counted(messages, CLAUDE.model).tokens == own.tokens


def test_a_capped_result_keeps_its_cache_marker() -> None:
    messages = [TASK, calling("a"), ToolMessage([text(LOG, **MARK)], tool_call_id="a")]
    assert sent(CLAUDE, messages, 2000)[2]["content"][0]["cache_control"] == MARK["cache_control"]
    messages[2] = ToolMessage([text(LOG), CACHE_POINT], tool_call_id="a")
    assert trimmed(messages, 2000)[2].content[1:] == [CACHE_POINT]


def test_a_task_keeps_its_blocks_beside_the_note() -> None:
    blocks: list[Any] = ["Look.", text("Closely.", **MARK), CACHE_POINT]
    messages = [HumanMessage(blocks), *convert_to_messages(chat()[1:])]
    *own, note = trimmed(messages, 1500)[0].content
    assert own == blocks and note["text"].startswith("[snugfit:")


@pytest.mark.parametrize(
    ("dropped", "marker", "after"),
    [
        ([result("a", "Fine.", **MARK)], MARK, []),
        ([result("a", "Fine."), text("Go on.", extras=MARK)], MARK, []),
        ([result("a", "Fine."), text("Go on."), CACHE_POINT], {}, [CACHE_POINT]),
    ],
)
def test_a_dropped_cache_marker_moves_to_the_note(
    dropped: list[Any], marker: dict[str, Any], after: list[Any]
) -> None:
    messages = [TASK, calling("a"), HumanMessage(dropped), *convert_to_messages(chat()[1:])]
    note, *rest = trimmed(messages, 1500)[0].content
    assert note == text(note["text"], **marker) and rest == after


def history(rng: random.Random) -> list[BaseMessage]:
    def content() -> list[Any]:
        image = {"type": "image", "base64": DATA, "mime_type": "image/png"}
        choices = [LOG[: rng.randrange(1, 300)], text(LOG[: rng.randrange(1, 9000)]), image]
        return rng.choices(choices, k=rng.randint(1, 3))

    messages: list[BaseMessage] = [HumanMessage([text("Run the tests.", **MARK)])]
    for step in range(rng.randint(1, 12)):
        ids = [f"{kind}{step}" for kind in rng.sample(["good", "bad"], rng.randint(1, 2))]
        blocks: list[Any] = [result(id, content(), is_error="bad" in id) for id in ids]
        tools = [
            ToolMessage(content(), tool_call_id=id, status="error" if "bad" in id else "success")
            for id in ids
        ]
        answers: list[list[Any]] = [tools, [HumanMessage(blocks)], [HumanMessage([*blocks, text("Go on.")])]]
        messages += [calling(*ids), *rng.choice(answers)]
    return messages


@pytest.mark.parametrize("seed", range(60))
def test_any_history_reaches_claude_valid_and_within_budget(seed: int) -> None:
    rng = random.Random(seed)
    messages = history(rng)
    before = copy.deepcopy(messages)
    wire = sent(CLAUDE, messages, rng.randrange(1500, 9000))
    assert messages == before and wire[0]["content"][0] == messages[0].content[0] and "_at" not in str(wire)
    for call, answer in zip(wire[1::2], wire[2::2], strict=True):
        expected = [(block["id"], "bad" in block["id"]) for block in call["content"]]
        results = answer["content"][: len(expected)]
        assert [(block["tool_use_id"], block["is_error"]) for block in results] == expected


def as_kept_by(version: str, blocks: list[Any]) -> AIMessage:
    """A reply from Claude, in its own blocks or in LangChain's."""
    uses = [block for block in blocks if block["type"] == "tool_use"]
    calls = [{"id": use["id"], "name": use["name"], "args": use["input"]} for use in uses]
    reply = AIMessage(blocks, tool_calls=calls, response_metadata={"model_provider": "anthropic"})
    metadata = reply.response_metadata | {"output_version": version}
    content = reply.content_blocks if version == "v1" else blocks
    return reply.model_copy(update={"content": content, "response_metadata": metadata})


@pytest.mark.parametrize("version", ["v0", "v1"])
def test_a_cut_removes_the_bound_thinking_before_it(version: str) -> None:
    model = ChatAnthropic(model_name="claude-opus-5-5", **OFFLINE)
    messages: list[BaseMessage] = [TASK]
    for step in map(str, range(12)):
        thought = {"type": "thinking", "thinking": "So.", "signature": f"signed{step}"}
        use = {"type": "tool_use", "id": step, "name": "run", "input": {}}
        reply = as_kept_by(version, [thought, text("Next."), use])
        messages += [reply, ToolMessage(LOG[:1500], tool_call_id=step)]
    replies = [entry["content"] for entry in sent(model, messages, 5000) if entry["role"] == "assistant"]
    kinds = [[block["type"] for block in reply] for reply in replies]
    own = snugfit.fit(model._get_request_payload(messages), 5000).request["messages"]
    assert kinds == [[block["type"] for block in entry["content"]] for entry in own[1::2]]
    assert kinds[0] == ["text", "tool_use"]


FOUND = [
    {"type": "search_result", "source": URL, "title": str(at), "content": [text(LOG[:2000])]}
    for at in range(9)
]


def test_a_gap_among_search_results_is_a_search_result() -> None:
    [answer] = sent(CLAUDE, [TASK, calling("a"), ToolMessage([*FOUND], tool_call_id="a")], 4000)[2]["content"]
    assert {block["type"] for block in answer["content"]} == {"search_result"}
    assert answer["content"][0] == FOUND[0] and "[snugfit:" in str(answer["content"][-1])


@pytest.mark.parametrize("version", ["v0", "v1"])
def test_a_reply_loses_its_citations_once_their_source_is_cut(version: str) -> None:
    place = {"search_result_index": 8, "start_block_index": 0, "end_block_index": 1}
    citation = {"type": "search_result_location", "source": URL, "title": "8", "cited_text": "test", **place}
    reply = as_kept_by(version, [text("It passed.", citations=[citation])])
    messages = [TASK, calling("a"), ToolMessage([*FOUND], tool_call_id="a"), reply, HumanMessage("Go on.")]
    assert sent(CLAUDE, messages, 90_000)[3]["content"][0]["citations"]
    assert sent(CLAUDE, messages, 4000)[3]["content"] in ("It passed.", [text("It passed.")])


def test_a_reply_loses_its_citations_once_a_document_is_dropped() -> None:
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": LOG}}
    place = {"document_index": 0, "start_char_index": 0, "end_char_index": 4}
    citation = {"type": "char_location", "cited_text": "test", "document_title": None, **place}
    reply = AIMessage([text("It passed.", citations=[citation])])
    messages = [TASK, calling("a"), ToolMessage([document], tool_call_id="a"), reply, HumanMessage("Go on.")]
    assert trimmed(messages, 90_000)[3] is reply
    assert trimmed(messages, 4000)[3].content == [text("It passed.")]


def test_failed_results_cost_what_they_do_on_the_wire() -> None:
    ids = [str(number) for number in range(50)]
    failures = [ToolMessage("No.", tool_call_id=id, status="error") for id in ids]
    messages = [TASK, calling(*ids), *failures]
    assert (
        counted(messages, CLAUDE.model).at_most >= snugfit.count(CLAUDE._get_request_payload(messages)).tokens
    )
