"""Times snugfit beside other libraries, dicts in and dicts out. See docs/performance.md.

An optional argument is a file of recorded requests to use, one a line, in OpenAI's chat format.
"""

import importlib.util
import json
import logging
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import snugfit
from agent_run import MODEL, AgentRun, Messages, RecordedRun, tokens

Trim = Callable[[Messages, int], object]

# A name, the size in tokens, and the number of samples.
SIZES = [("4k", 4_000, 21), ("128k", 128_000, 7), ("1M", 1_000_000, 3)]
# These take seconds at 128k tokens and minutes at 1M, so they run at the smallest size only.
QUADRATIC = ("LiteLLM", "LlamaIndex")
START_UP = """
import time
start = time.perf_counter(), time.process_time()
import snugfit
snugfit.fit({"model": "%s", "messages": [{"role": "user", "content": "Hello"}]}, 1000)
print(time.perf_counter() - start[0], time.process_time() - start[1])
"""


def stay_offline() -> None:
    """Several of the libraries call out by default. LiteLLM's wheel has the vocabulary that they need."""
    litellm = importlib.util.find_spec("litellm")
    assert litellm and litellm.origin, "install benches/requirements.txt"
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        LANGSMITH_TRACING="false",
        HEADROOM_OFFLINE="1",
        HEADROOM_BEACON="off",
        HF_HUB_OFFLINE="1",
        DO_NOT_TRACK="1",
        TIKTOKEN_CACHE_DIR=str(Path(litellm.origin).parent / "litellm_core_utils/tokenizers"),
    )


def libraries() -> dict[str, Trim]:
    from headroom.compress import compress
    from langchain_core.messages import convert_to_openai_messages, trim_messages
    from langchain_openai import ChatOpenAI
    from litellm.utils import trim_messages as litellm_trim
    from llama_index.core.llms import ChatMessage
    from llama_index.core.memory import ChatMemoryBuffer

    def langchain(token_counter: Any) -> Trim:
        usual: dict[str, Any] = {"start_on": "human", "end_on": ("human", "tool"), "include_system": True}
        return lambda messages, budget: convert_to_openai_messages(
            trim_messages(messages, max_tokens=budget, token_counter=token_counter, **usual)
        )

    def llama_index(messages: Messages, budget: int) -> object:
        def converted(role: str, content: Any = None, **others: Any) -> Any:
            text = "".join(part.get("text", "") for part in content) if isinstance(content, list) else content
            return ChatMessage(role=role, content=text, additional_kwargs=others)

        history = [converted(**message) for message in messages]
        kept = ChatMemoryBuffer.from_defaults(history, token_limit=budget).get()
        return [{"role": m.role.value, "content": m.content, **m.additional_kwargs} for m in kept]

    def fit(messages: Messages, budget: int) -> object:
        fitted = snugfit.fit(messages, budget, model=MODEL).request
        assert fitted != messages, "every sample has to be cut"
        return fitted

    return {
        "snugfit": fit,
        "LangChain, exact": langchain(ChatOpenAI(model=MODEL, api_key="unused")),
        "LangChain, approximate": langchain("approximate"),
        "headroom": lambda messages, budget: compress(messages, model=MODEL, model_limit=budget).messages,
        "LiteLLM": lambda messages, budget: litellm_trim(messages, model=MODEL, max_tokens=budget),
        "LlamaIndex": llama_index,
    }


def sample(trim: Trim, history: str, turn: Messages, budget: int) -> list[float]:
    """Milliseconds, elapsed and of CPU, for a conversation new to the library and then for its next turn."""

    def timed(messages: Messages) -> list[float]:
        cpu, clock = time.process_time(), time.perf_counter()
        trim(messages, budget)
        return [(time.perf_counter() - clock) * 1000, (time.process_time() - cpu) * 1000]

    messages = json.loads(history)
    snugfit.clear_cache()
    return timed(messages) + timed(messages + turn)[:1]


def measure(
    trims: dict[str, Trim], start: Callable[[int], AgentRun], size: int, samples: int
) -> dict[str, list[float]]:
    """The libraries are sampled in turn, so that a busy machine slows all alike."""
    times: dict[str, list[list[float]]] = {}
    for seed in range(samples):
        run = start(size + seed)
        history, turn = run.history(size), run.turn()
        text, budget = json.dumps(history), tokens(history) // 2
        for name, trim in trims.items():
            if name not in QUADRATIC or size < 100_000:
                times.setdefault(name, []).append(sample(trim, text, turn, budget))
    return {
        name: [statistics.median(column) for column in zip(*rows, strict=True)]
        for name, rows in times.items()
    }


def main() -> None:
    stay_offline()
    # snugfit still makes its log record for each cut, but none is printed.
    logging.basicConfig(handlers=[logging.NullHandler()])
    trims = libraries()
    start: Callable[[int], AgentRun] = AgentRun
    if sys.argv[1:]:
        with open(sys.argv[1], encoding="utf-8") as lines:
            start = partial(RecordedRun, conversations=[json.loads(line)["messages"] for line in lines])
    measure(trims, AgentRun, 5_000, 2)
    print("| Tokens | Library | First call | Its CPU time | Next turn |\n|---|---|---|---|---|")
    for label, size, samples in SIZES:
        medians = measure(trims, start, size, samples)
        for name, times in medians.items():
            cells = (
                f"{took:,.2f}" if name == "snugfit" else f"{took:,.1f} ({took / ours:,.1f}×)"
                for took, ours in zip(times, medians["snugfit"], strict=True)
            )
            print(f"| {label} | {name} | {' | '.join(cells)} |", flush=True)
    for model in (MODEL, "claude-sonnet-4-6", "gemini-2.5-flash"):
        runs = [subprocess.check_output([sys.executable, "-c", START_UP % model]).split() for _ in range(5)]
        wall, cpu = (statistics.median(map(float, column)) * 1000 for column in zip(*runs, strict=True))
        print(f"Import and a first fit for {model}: {wall:.0f} ms, {cpu:.0f} ms of CPU")


if __name__ == "__main__":
    main()
