import asyncio
from typing import Any

import pytest
import snugfit
from samples import chat


async def summarize_later(request: snugfit.SummaryRequest) -> str:
    await asyncio.sleep(0)
    return f"It began with {'Question 1?' in request.text}."


def options(summarize: Any) -> dict[str, Any]:
    return {
        "budget": 3000,
        "model": "gpt-4o",
        "summarizer": snugfit.Summarizer(summarize, model="gpt-4o-mini"),
    }


def test_a_summary_is_written_once() -> None:
    asked: list[snugfit.SummaryRequest] = []
    settings = options(lambda request: asked.append(request) or "They chatted.")
    first = snugfit.fit(chat(), **settings)
    calls = len(asked)
    assert "They chatted." in str(first.request) and "Answer 0" in asked[0].text
    assert snugfit.fit(chat(), **settings).request == first.request and len(asked) == calls


@pytest.mark.parametrize(
    "summarize", [summarize_later, lambda request: summarize_later(request), lambda _: "It began"]
)
def test_afit_takes_any_kind_of_function(summarize: Any) -> None:
    assert "It began" in str(asyncio.run(snugfit.afit(chat(), **options(summarize))).request)


def test_fit_refuses_an_async_function() -> None:
    with pytest.raises(TypeError, match="afit"):
        snugfit.fit(chat(), **options(summarize_later))


@pytest.mark.parametrize("summarize", [lambda _: {}["sk-secret"], lambda _: None])
def test_a_failure_is_a_finding_without_its_message(summarize: Any) -> None:
    report = snugfit.fit(chat(), **options(summarize)).report
    assert report.findings[0]["kind"] == "summary_failed" and "sk-secret" not in report.to_json()
