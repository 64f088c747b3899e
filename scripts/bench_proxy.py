"""Measures the proxy beside LiteLLM's, and prints the tables of docs/performance.md. See `bench-proxy`."""

import json
import os
import random
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from statistics import median, quantiles

import bench_upstream
from bench_upstream import STREAMS, pieces
from launch import DIRECT, Server, serving, snugfit_proxy

# Its window holds every request, so both proxies count each one and forward it whole.
MODEL = "gpt-4.1"
SAMPLES = {4_000: 201, 120_000: 41}
WARM_UPS = 3
KEY = "sk-benchmark"
ROOT = Path(__file__).parent.parent
SOURCES = sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("crates/snugfit/src/**/*.rs")])
LINES = [line for path in SOURCES for line in path.read_text("utf-8").splitlines()]


def start_litellm(stack: ExitStack, upstream: Server) -> Server:
    target = {"model": f"openai/{MODEL}", "api_base": f"{upstream.url}/v1", "api_key": KEY}
    config = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "litellm.yaml"
    settings = {
        "model_list": [{"model_name": MODEL, "litellm_params": target}],
        "router_settings": {"enable_pre_call_checks": True, "num_retries": 0},
        "general_settings": {"master_key": KEY},
    }
    config.write_text(json.dumps(settings))
    command = [Path(sys.executable).with_name("litellm"), "--config", config]
    vocabularies = Path(sysconfig.get_path("purelib")) / "litellm/litellm_core_utils/tokenizers"
    server = serving(
        [*command, "--host", "127.0.0.1", "--port", "{port}"],
        "/health/liveliness",
        # Without these it downloads prices, vocabularies and more.
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
        LITELLM_LOCAL_AUTOROUTER_PRESETS="True",
        LITELLM_LOCAL_BLOG_POSTS="True",
        LITELLM_LOCAL_POLICY_TEMPLATES="True",
        TIKTOKEN_CACHE_DIR=str(vocabularies),
        DO_NOT_TRACK="1",
    )
    return stack.enter_context(server)


def chat(messages: int, rng: random.Random) -> list[dict[str, str]]:
    """Prose and code that no proxy has seen in this order. An odd number ends with the user."""
    texts = ["\n".join(rng.choices(LINES, k=16)) for _ in range(messages)]
    return [{"role": ["user", "assistant"][index % 2], "content": text} for index, text in enumerate(texts)]


def request(messages: list[dict[str, str]], **more: object) -> bytes:
    return json.dumps({"model": MODEL, "messages": messages} | more).encode()


def post(connection: HTTPConnection, body: bytes) -> tuple[HTTPResponse, bytes]:
    headers = {"content-type": "application/json", "authorization": f"Bearer {KEY}"}
    connection.request("POST", "/v1/chat/completions", body, headers)
    response = connection.getresponse()
    return response, response.read()


def milliseconds(name: str, connection: HTTPConnection, body: bytes) -> float:
    start = time.perf_counter()
    response, reply = post(connection, body)
    elapsed = time.perf_counter() - start
    assert response.status == 200 and b"Done." in reply, reply
    assert name != "snugfit" or response.headers["x-snugfit-status"] == "unchanged", response.headers
    return 1000 * elapsed


def print_latency(servers: dict[str, Server]) -> None:
    rng = random.Random(1)
    count = [os.environ["SNUGFIT"], "count", "--json", "--quiet"]
    per_message = json.loads(subprocess.check_output(count, input=request(chat(999, rng))))["tokens"] / 999
    connections = [(name, HTTPConnection("127.0.0.1", server.port)) for name, server in servers.items()]
    print("| Tokens | Call | Direct | snugfit adds | LiteLLM adds | Ratio |\n|---|---|---|---|---|---|")
    for tokens, samples in SAMPLES.items():
        times: dict[tuple[str, str], list[float]] = defaultdict(list)
        for _ in range(WARM_UPS + samples):
            messages = chat(int(tokens / per_message + 2) | 1, rng)
            for call, body in {"First": request(messages[:-2]), "Next turn": request(messages)}.items():
                for name, connection in rng.sample(connections, len(connections)):
                    times[call, name].append(milliseconds(name, connection, body))
                    # LiteLLM goes on working after it has replied, which would slow whoever is next.
                    time.sleep(0.02)
        for call in ["First", "Next turn"]:
            direct = median(times[call, "direct"][WARM_UPS:])
            ours, theirs = (
                [elapsed - direct for elapsed in quantiles(times[call, name][WARM_UPS:])]
                for name in ["snugfit", "LiteLLM"]
            )
            added = " | ".join(f"{mid:.2f} ({low:.2f}–{high:.2f})" for low, mid, high in [ours, theirs])
            print(f"| {tokens // 1000}k | {call} | {direct:.2f} | {added} | 1/{theirs[1] / ours[1]:.0f} |")


def stream(server: Server, name: str) -> str:
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=300)) as connection:
        try:
            response, reply = post(connection, request([{"role": "user", "content": name}], stream=True))
        except (OSError, HTTPException):
            return "lost"
    *events, last = re.findall(rb"^data: (.*)$", reply, re.MULTILINE) or [b""]
    if response.status != 200 or last != b"[DONE]":
        return "lost"
    try:
        deltas = [choice["delta"] for event in events for choice in json.loads(event)["choices"]]
    except (ValueError, KeyError):
        return "corrupted"
    return "whole" if [d["content"] for d in deltas if d.get("content")] == pieces(name) else "corrupted"


def peak_megabytes(server: Server) -> float:
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def print_load(upstream: Server, proxies: dict[str, Server]) -> None:
    print("\n| Proxy | Peak MB, calls | Peak MB, streams | All open at once | Whole | Lost | Corrupted |")
    print("|---|---|---|---|---|---|---|")
    for name, proxy in proxies.items():
        before = peak_megabytes(proxy)
        with ThreadPoolExecutor(STREAMS) as threads:
            ends = Counter(threads.map(stream, [proxy] * STREAMS, map(str, range(STREAMS))))
        at_once = "Yes" if json.load(DIRECT.open(upstream.url)) and ends["whole"] == STREAMS else "No"
        memory = f"{before:.0f} | {peak_megabytes(proxy):.0f}"
        print(f"| {name} | {memory} | {at_once} | {ends['whole']} | {ends['lost']} | {ends['corrupted']} |")


def main() -> None:
    with ExitStack() as stack:
        upstream = stack.enter_context(serving([sys.executable, bench_upstream.__file__, "{port}"], "/"))
        snugfit = stack.enter_context(snugfit_proxy(upstream.url))
        proxies = {"snugfit": snugfit, "LiteLLM": start_litellm(stack, upstream)}
        print_latency({"direct": upstream} | proxies)
        print_load(upstream, proxies)


if __name__ == "__main__":
    main()
