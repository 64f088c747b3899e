import pytest
import snugfit
from opentelemetry.sdk.trace import TracerProvider
from samples import LOG, swamped


def test_only_degraded_calls_are_logged(caplog: pytest.LogCaptureFixture) -> None:
    snugfit.fit(swamped(), 100_000)
    snugfit.cap("short")
    assert not caplog.records
    report = snugfit.fit(swamped(), 1000).report
    snugfit.cap(LOG, 300)
    assert [(record.name, record.levelname) for record in caplog.records] == [("snugfit", "WARNING")] * 2
    assert caplog.records[0].snugfit_report is report
    assert "cap_tool_result" in caplog.messages[0] and "passed" not in caplog.text


def test_stats_see_fits_and_refusals() -> None:
    stats = snugfit.Stats()
    requested = snugfit.fit(swamped(), 100_000, on_report=stats.record).report.requested
    with pytest.raises(snugfit.ContextOverflow):
        snugfit.fit(swamped(), 1000, strict=True, on_report=stats.record)
    summary = stats.summary()
    assert summary.statuses == {"unchanged": 1, "overflow": 1} and "gpt-4o" in str(stats)
    assert summary.demand["max"] == pytest.approx(requested / 1000, rel=0.01)


def test_a_failing_callback_does_not_fail_the_call(caplog: pytest.LogCaptureFixture) -> None:
    assert snugfit.fit(swamped(), 100_000, on_report=lambda _: 1 / 0).report.status == "unchanged"
    assert "ZeroDivisionError" in caplog.text


def test_the_current_span_gets_the_report() -> None:
    with TracerProvider().get_tracer("test").start_as_current_span("call") as span:
        report = snugfit.fit(swamped(), 1000).report
    assert span.attributes["snugfit.demand"] == pytest.approx(report.requested / 1000, rel=0.001)
    assert span.attributes["snugfit.changes"] == ("cap_tool_result",)
