import asyncio
import copy
import json
import pickle
import re
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path
from typing import Any

import pytest
import snugfit
from samples import chat, swamped

ROOT = Path(__file__).parents[3]
FIXTURES = json.loads((ROOT / "fixtures/fit.json").read_bytes())
FORMS = {
    "objects": lambda value: value,
    "text": json.dumps,
    "bytes": lambda value: json.dumps(value).encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("case", FIXTURES, ids=lambda case: case["name"])
def test_fixture(case: dict[str, Any], form: str) -> None:
    request = FORMS[form](copy.deepcopy(case["request"]))
    if "fitted" in case:
        fitted = snugfit.fit(request, **case["options"])
        assert type(fitted.request) is type(request)
        assert (fitted.request if form == "objects" else json.loads(fitted.request)) == case["fitted"]
        assert fitted.report == case["report"]
    else:
        error = {"overflow": snugfit.ContextOverflow, "invalid": snugfit.InvalidRequest}
        with pytest.raises(error[case["report"]["status"]]) as refusal:
            snugfit.fit(request, **case["options"])
        assert refusal.value.report == case["report"]
    assert request == FORMS[form](case["request"])


@pytest.mark.parametrize("budget", [1000, 100_000])
def test_the_result_is_new_and_shares_unchanged_messages(budget: int) -> None:
    request = swamped()
    fitted = snugfit.fit(request, budget).request
    assert fitted is not request and fitted["messages"] is not request["messages"]
    shared = [new is old for new, old in zip(fitted["messages"], request["messages"], strict=True)]
    assert shared == [True, True, budget > 1000]


def test_a_history_may_grow_while_it_is_fitted() -> None:
    messages = chat()

    def summarize(_: snugfit.SummaryRequest) -> str:
        messages.insert(0, {"role": "user", "content": "Late"})
        return "A summary."

    summarizer = snugfit.Summarizer(summarize, model="gpt-4o-mini")
    fitted = snugfit.fit(messages, 2000, model="gpt-4o", summarizer=summarizer).request
    assert messages[0]["content"] == "Late" and fitted[-1]["content"] == "And last?"


def test_an_overflow_has_its_breakdown_and_crosses_processes() -> None:
    with pytest.raises(snugfit.ContextOverflow, match="Does not fit") as refusal:
        snugfit.fit(swamped(), 1000, strict=True)
    copied = pickle.loads(pickle.dumps(refusal.value))
    assert str(copied) == str(refusal.value)
    assert copied.report.largest[0]["at"] == "messages[2]" and copied.report.needed > 1000


def test_reports_print_and_serialise() -> None:
    report = snugfit.fit(swamped(), 1000).report
    assert re.search(r"cap_tool_result +messages\[2\]", str(report))
    assert json.loads(json.dumps(dict(report))) == json.loads(report.to_json())
    assert not hasattr(report, "used")


def test_a_misspelt_option_is_refused() -> None:
    with pytest.raises(snugfit.InvalidRequest, match="budgit: unknown option"):
        snugfit.fit(swamped(), budgit=5)


def test_count_agrees_with_fit() -> None:
    assert snugfit.count(swamped()).tokens == snugfit.fit(swamped(), 1000).report.requested


def test_windows_keep_the_callers_messages() -> None:
    sizes = [("system", 10), ("user", 20), ("assistant", 30), ("user", 25), ("assistant", 15)]
    messages = [{"role": role, "content": "x", "token_count": tokens} for role, tokens in sizes]
    assert [message["token_count"] for message in snugfit.truncate_context(messages, 60)] == [10, 25, 15]
    assert snugfit.truncate_context(messages, 5) == []
    assert list(map(id, snugfit.window(messages, 1))) == [id(messages[0]), id(messages[4])]
    assert snugfit.window({"messages": messages}, 1) == {"messages": [messages[0], messages[4]]}


def test_diagnose_reads_a_body() -> None:
    body = {"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}
    for form in FORMS.values():
        assert snugfit.diagnose(form(body), 400).limit == 200_000
    assert not snugfit.diagnose("Rate limit reached", 429).overflow


def test_other_threads_run_during_a_large_fit() -> None:
    request, steps, go = json.dumps(chat(500)).encode(), [], threading.Event()
    other = threading.Thread(target=lambda: go.wait() and steps.append("ran"))
    other.start()
    interval = sys.getswitchinterval()
    # No thread loses the lock now unless it lets go.
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(snugfit.count(request, model="gpt-4o").tokens and steps for _ in range(500))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_afit_gives_what_fit_gives() -> None:
    assert asyncio.run(snugfit.afit(swamped(), 1000)).request == snugfit.fit(swamped(), 1000).request


def test_importing_loads_no_other_library() -> None:
    code = "import sys; old = set(sys.modules); import snugfit; print(*set(sys.modules) - old)"
    loaded = {
        name.partition(".")[0]
        for name in subprocess.check_output([sys.executable, "-c", code], text=True).split()
    }
    assert loaded - sys.stdlib_module_names == {"snugfit"} and "asyncio" not in loaded


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--strict"], 1), (["--nonsense"], 2)])
def test_the_command_is_installed(flags: list[str], status: int) -> None:
    command = [Path(sysconfig.get_path("scripts"), "snugfit"), "fit", "--budget", "1000", *flags]
    ran = subprocess.run(command, input=json.dumps(swamped()), text=True, capture_output=True, check=False)
    assert (ran.returncode, "[snugfit:" in ran.stdout) == (status, status == 0)


def test_a_fatal_finding_raises_and_is_reported() -> None:
    request, reports = swamped(), list[snugfit.Report]()
    request["messages"][-1]["content"] = '{"data": [{"id": 1}], "has_more": true}'
    with pytest.raises(snugfit.RejectedInput, match="has_more"):
        snugfit.fit(request, 1000, fail_on=["incomplete_input"], on_report=reports.append)
    assert [report.status for report in reports] == ["rejected"]


def test_text_is_counted_with_the_given_tokenizer() -> None:
    tokenizer = snugfit.Tokenizer((ROOT / "crates/snugfit-tokens/tests/data/tokenizer.json").read_bytes())
    few, many = ([{"role": "user", "content": " ba" * repeats}] for repeats in (100, 200))
    assert (
        snugfit.count(many, tokenizer=tokenizer).tokens - snugfit.count(few, tokenizer=tokenizer).tokens
        == 300
    )
    with pytest.raises(ValueError, match="not a usable tokenizer"):
        snugfit.Tokenizer(b"{}")
