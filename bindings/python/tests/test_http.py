"""The official SDKs, through snugfit, to a mock."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import anthropic
import httpx
import ollama
import openai
import pytest
import snugfit
from google import genai
from samples import chat, swamped
from upstream import Upstream

TOO_LONG = (
    "This model's maximum context length is 4096 tokens. However, your messages resulted in 5600 tokens."
)
COMPLETION = {"choices": [{"message": {"content": "Hi"}}], "usage": {"prompt_tokens": 900}}


def call_openai(url: str, http: Any, is_async: bool, stream: bool) -> Any:
    client = (openai.AsyncOpenAI if is_async else openai.OpenAI)(base_url=url, api_key="k", http_client=http)
    return client.chat.completions.create(model="gpt-4o", messages=chat(), stream=stream)


def call_anthropic(url: str, http: Any, is_async: bool, stream: bool) -> Any:
    sdk = anthropic.AsyncAnthropic if is_async else anthropic.Anthropic
    client = sdk(base_url=url, api_key="k", http_client=http)
    return client.messages.create(model="claude-sonnet-4-6", max_tokens=100, messages=chat(), stream=stream)


def call_google(url: str, http: Any, is_async: bool, stream: bool) -> Any:
    field = "httpx_async_client" if is_async else "httpx_client"
    client = genai.Client(api_key="k", vertexai=False, http_options={"base_url": url, field: http})
    models = client.aio.models if is_async else client.models
    roles = {"user": "user", "assistant": "model"}
    contents = [{"role": roles[said["role"]], "parts": [{"text": said["content"]}]} for said in chat()]
    generate = models.generate_content_stream if stream else models.generate_content
    return generate(model="gemini-2.5-flash", contents=contents)


class Sdk(NamedTuple):
    call: Callable[..., Any]
    error: type[Exception]
    reply: dict[str, Any]
    events: list[dict[str, Any]]


GEMINI = {
    "candidates": [{"content": {"parts": [{"text": "Hi"}]}}],
    "usageMetadata": {"promptTokenCount": 900},
}
CLAUDE = {"content": [{"type": "text", "text": "Hi"}], "usage": {"input_tokens": 900}}
SDKS = {
    "openai": Sdk(call_openai, openai.BadRequestError, COMPLETION, [{"choices": []}, COMPLETION]),
    "anthropic": Sdk(
        call_anthropic,
        anthropic.BadRequestError,
        CLAUDE,
        [{"type": "message_start", "message": CLAUDE}, {"type": "message_stop"}],
    ),
    "google": Sdk(call_google, genai.errors.ClientError, GEMINI, [{"candidates": []}, GEMINI]),
}
every_sdk = pytest.mark.parametrize("sdk", SDKS.values(), ids=SDKS)
both_ways = pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])


def run(sdk: Sdk, upstream: Upstream, is_async: bool, stream: bool = False, **options: Any) -> Any:
    """The reply, or a stream's events. The upstream finishes a stream only once an event is read."""

    def seen(event: Any) -> Any:
        upstream.may_finish.set()
        return event

    async def arun() -> Any:
        async with snugfit.async_http_client(**options) as http:
            reply = await sdk.call(upstream.url, http, True, stream)
            return [seen(event) async for event in reply] if stream else reply

    if is_async:
        return asyncio.run(arun())
    with snugfit.http_client(**options) as http:
        reply = sdk.call(upstream.url, http, False, stream)
        return [seen(event) for event in reply] if stream else reply


@every_sdk
@both_ways
def test_a_call_is_fitted_and_its_gzipped_reply_read(sdk: Sdk, upstream: Upstream, is_async: bool) -> None:
    reports: list[snugfit.Report] = []
    upstream.reply(sdk.reply, headers={"content-encoding": "gzip"})
    assert "Hi" in repr(run(sdk, upstream, is_async, budget=1500, on_report=reports.append))
    [report], [sent] = reports, upstream.received
    assert (report.status, report.used) == ("fitted", 900)
    assert snugfit.count(sent.body, model=report.model, format=report.format).at_most <= 1500


@every_sdk
@both_ways
def test_a_stream_is_not_buffered(sdk: Sdk, upstream: Upstream, is_async: bool) -> None:
    reports: list[snugfit.Report] = []
    upstream.stream(*sdk.events)
    assert len(run(sdk, upstream, is_async, stream=True, budget=1500, on_report=reports.append)) == 2
    assert not upstream.was_kept_waiting and [report.used for report in reports] == [900]


@every_sdk
@both_ways
def test_a_refusal_is_the_sdks_own_error(sdk: Sdk, upstream: Upstream, is_async: bool) -> None:
    reports: list[snugfit.Report] = []
    with pytest.raises(sdk.error) as refusal:
        run(sdk, upstream, is_async, budget=1500, strict=True, on_report=reports.append)
    assert snugfit.diagnose(refusal.value).limit == 1500
    assert not upstream.received and [report.status for report in reports] == ["overflow"]


@both_ways
def test_an_overflow_upstream_is_refitted(upstream: Upstream, is_async: bool) -> None:
    reports: list[snugfit.Report] = []
    upstream.reply({"error": {"message": TOO_LONG}}, 400)
    upstream.reply(COMPLETION)
    run(SDKS["openai"], upstream, is_async, on_report=reports.append)
    assert [b"[snugfit:" in sent.body for sent in upstream.received] == [False, True]
    assert [(report.retries, report.budget_from) for report in reports] == [(1, "learned")]


def test_a_client_remembers_a_limit(upstream: Upstream) -> None:
    upstream.reply({"error": {"message": TOO_LONG}}, 400)
    with snugfit.http_client() as http:
        for _ in range(2):
            upstream.reply(COMPLETION)
            call_openai(upstream.url, http, False, False)
    assert [b"[snugfit:" in sent.body for sent in upstream.received] == [False, True, True]


def test_other_errors_and_other_paths_pass_through(upstream: Upstream) -> None:
    body = json.dumps({"model": "gpt-4o", "messages": chat()}, indent=3).encode()
    with snugfit.http_client(budget=1500) as http:
        upstream.reply({"error": "Slow down"}, 429, {"retry-after": "7"})
        reply = http.post(f"{upstream.url}/v1/chat/completions", content=body)
        upstream.reply({})
        http.post(f"{upstream.url}/v1/embeddings", content=body)
    assert (reply.status_code, reply.headers["retry-after"], reply.json()) == (
        429,
        "7",
        {"error": "Slow down"},
    )
    assert len(upstream.received) == 2 and upstream.received[1].body == body


def test_observing_cuts_nothing(upstream: Upstream, caplog: pytest.LogCaptureFixture) -> None:
    upstream.reply(COMPLETION)
    run(SDKS["openai"], upstream, False, budget=1500, observe=True)
    assert upstream.received[0].json["messages"] == chat() and "over_budget" in caplog.text


def test_a_signed_request_is_refused_and_not_edited(upstream: Upstream) -> None:
    with snugfit.http_client(budget=1500) as http:
        signature = {"authorization": "AWS4-HMAC-SHA256 Credential=test, Signature=0"}
        reply = http.post(f"{upstream.url}/v1/messages", json={"messages": chat()}, headers=signature)
    assert reply.status_code == 400 and "before it is signed" in reply.text


def test_an_async_client_awaits_its_summariser(upstream: Upstream) -> None:
    async def summarize(_: snugfit.SummaryRequest) -> str:
        return "They chatted."

    upstream.reply(COMPLETION)
    run(SDKS["openai"], upstream, True, budget=3000, summarizer=snugfit.Summarizer(summarize, model="gpt-4o"))
    assert b"They chatted." in upstream.received[0].body


def test_the_environments_proxy_is_used(upstream: Upstream, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("http_proxy", upstream.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name)
    upstream.reply(COMPLETION)
    run(SDKS["openai"], upstream, False, budget=1500)
    # Only a proxy is sent the whole URL.
    assert upstream.received[0].path.startswith("http://") and b"[snugfit:" in upstream.received[0].body


def test_the_transport_serves_plain_httpx(upstream: Upstream) -> None:
    upstream.reply({"message": {"role": "assistant", "content": "Hi"}})
    client = ollama.Client(upstream.url, transport=snugfit.Transport(httpx.HTTPTransport(), budget=1500))
    assert client.chat("llama3.1", chat()).message.content == "Hi"
    assert b"[snugfit:" in upstream.received[0].body


def post(upstream: Upstream, path: str, request: dict[str, Any], **options: Any) -> Any:
    upstream.reply({})
    with snugfit.http_client(**options) as http:
        return http.post(upstream.url + path, json=request, headers={"anthropic-beta": "mine"})


def test_a_fatal_finding_is_refused_unsent(upstream: Upstream) -> None:
    request = swamped()
    request["messages"][-1]["content"] = '{"data": [{"id": 1}], "has_more": true}'
    response = post(upstream, "/v1/chat/completions", request, fail_on=["incomplete_input"])
    assert (response.status_code, "has_more" in response.text, upstream.received) == (400, True, [])


def test_a_store_that_is_too_small_costs_the_handle(
    upstream: Upstream, tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    request = {**swamped(), "tools": [snugfit.read_more_tool()]}
    for name, max_bytes in {"roomy": 1 << 24, "small": 1000}.items():
        store = snugfit.Store(tmp_path / name, max_bytes=max_bytes)
        post(upstream, "/v1/chat/completions", request, budget=1500, store=store)
    assert ["handle out_" in str(sent.json["messages"]) for sent in upstream.received] == [True, False]
    assert "markers name no handles" in caplog.text


def test_a_beta_that_a_cut_needs_joins_the_callers(upstream: Upstream) -> None:
    messages: list[dict[str, Any]] = [{"role": "user", "content": "Read."}]
    request = {"model": "claude-fable-5-2", "max_tokens": 100, "thinking": {"type": "adaptive"}}
    while snugfit.count({**request, "messages": messages}).at_most <= 4000:
        name = f"c{len(messages)}"
        thinking = {"type": "thinking", "thinking": "Read on.", "signature": name}
        call = {"type": "tool_use", "id": name, "name": "read", "input": {}}
        result = {"type": "tool_result", "tool_use_id": name, "content": "All is well. " * 60}
        messages += [
            {"role": "assistant", "content": [thinking, call]},
            {"role": "user", "content": [result]},
        ]
    post(upstream, "/v1/messages", {**request, "messages": messages}, budget=4000)
    [sent] = upstream.received
    assert sent.headers["anthropic-beta"].startswith("mine,thinking-binding-controls")
    assert "block_binding" in sent.json["thinking"]
