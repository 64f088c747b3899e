"""Times every interface on requests of every shape, for docs/performance.md. See `bench-interfaces`."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import bench_upstream
import snugfit
from bench_proxy import ROOT, post
from launch import serving, snugfit_proxy

COMMAND = Path(os.environ["SNUGFIT"])
SIZES = {"16 KB": 16_000, "500 KB": 500_000}
SAMPLES = 9
MEMORY_BYTES = 32_000_000
ECHO_SERVER = """
import json, sys
for call in map(json.loads, sys.stdin):
    result = {"content": [{"type": "text", "text": call["params"]["arguments"]["text"]}]}
    print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"""


class Case(NamedTuple):
    shape: str
    # A conversation, and then its next turn.
    requests: list[dict[str, Any]]
    budget: int

    def bodies(self) -> list[bytes]:
        options = {"snugfit": {"budget": self.budget}}
        return [json.dumps(request | options, ensure_ascii=False).encode() for request in self.requests]


# The milliseconds that each call took.
Interface = Callable[[Case], list[float]]


def cases(size: int, seed: int) -> Iterator[Case]:
    """The budget leaves room for the tools, and for three quarters of the rest."""
    generate = [str(COMMAND.parent / "examples/shapes"), "openai-chat", str(size), str(seed)]
    for case in map(json.loads, subprocess.check_output(generate).splitlines()):
        count = snugfit.count(case["request"])
        budget = (3 * count.at_most + count.blocks.get("tools", 0)) // 4
        yield Case(case["shape"], [case["request"], case["next"]], budget)


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - start) * 1000


def line_by_line(stack: ExitStack, *command: object) -> Callable[[str], bytes]:
    pipe = subprocess.PIPE
    process = subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    stack.enter_context(process)

    def ask(line: str) -> bytes:
        assert process.stdin and process.stdout
        process.stdin.write(line.encode() + b"\n")
        process.stdin.flush()
        answer = process.stdout.readline()
        assert answer, f"{command[0]} ended"
        return answer

    return ask


def python(case: Case) -> list[float]:
    snugfit.clear_cache()
    return [timed(snugfit.fit, request, case.budget) for request in case.requests]


def node(stack: ExitStack) -> Interface:
    ask = line_by_line(stack, "node", ROOT / "bindings/node/bench/turns.mjs")
    return lambda case: json.loads(ask(json.dumps([case.requests, case.budget])))


def proxy(stack: ExitStack) -> Interface:
    # The mock's usage is made up, and the proxy would learn a lower budget from it.
    mock = [sys.executable, bench_upstream.__file__, "{port}", "--no-usage"]
    upstream = stack.enter_context(serving(mock, "/"))
    ports = [upstream.port, stack.enter_context(snugfit_proxy(upstream.url)).port]
    direct, through = (HTTPConnection("127.0.0.1", port) for port in ports)

    def send(connection: HTTPConnection, body: bytes) -> None:
        response, reply = post(connection, body)
        assert response.status == 200, reply

    return lambda case: [timed(send, through, body) - timed(send, direct, body) for body in case.bodies()]


def mcp(stack: ExitStack) -> Interface:
    """One tool result has all the text of the conversation."""
    server = [sys.executable, "-c", ECHO_SERVER]
    direct, wrapped = line_by_line(stack, *server), line_by_line(stack, COMMAND, "mcp", "--", *server)

    def added(case: Case) -> list[float]:
        text = "\n".join(str(message["content"] or "") for message in case.requests[0]["messages"])
        params = {"name": "echo", "arguments": {"text": text}}
        call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        return [timed(wrapped, call) - timed(direct, call)]

    return added


def run_fit(body: bytes, *before: str) -> bytes:
    return subprocess.run(
        [*before, COMMAND, "fit", "--quiet"], input=body, capture_output=True, check=True
    ).stderr


def print_times(interfaces: dict[str, Interface]) -> None:
    print(f"| Size | Shape | {' | '.join(interfaces)} |\n|{'---|' * (len(interfaces) + 2)}")
    for label, size in SIZES.items():
        times: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
        for seed in range(size, size + SAMPLES):
            for case in cases(size, seed):
                for name, interface in interfaces.items():
                    times[case.shape][name].append(interface(case))
        for shape, row in times.items():
            cells = (
                " / ".join(f"{median(call):.1f}" for call in zip(*each, strict=True)) for each in row.values()
            )
            print(f"| {label} | {shape} | {' | '.join(cells)} |")


def print_memory() -> None:
    def peak_megabytes(body: bytes) -> float:
        return int(run_fit(body, "/usr/bin/time", "--format=%M").split()[-1]) * 1024 / 1e6

    idle = peak_megabytes(next(cases(SIZES["16 KB"], 0)).bodies()[0])
    print(f"\nA small request peaks at {idle:.0f} MB.\n")
    print("| Shape | Body, MB | Peak beyond that, MB | Ratio |\n|---|---|---|---|")
    for case in cases(MEMORY_BYTES, 0):
        body = case.bodies()[0]
        size, peak = len(body) / 1e6, peak_megabytes(body) - idle
        print(f"| {case.shape} | {size:.0f} | {peak:.0f} | {peak / size:.1f} |")


def main() -> None:
    logging.basicConfig(handlers=[logging.NullHandler()])
    with ExitStack() as stack:
        os.environ["SNUGFIT_STORE"] = stack.enter_context(tempfile.TemporaryDirectory()) + "/store"
        interfaces: dict[str, Interface] = {"Python": python, "Node": node(stack), "Proxy adds": proxy(stack)}
        interfaces |= {"MCP adds": mcp(stack), "Command": lambda case: [timed(run_fit, case.bodies()[0])]}
        print_times(interfaces)
    print_memory()


if __name__ == "__main__":
    main()
