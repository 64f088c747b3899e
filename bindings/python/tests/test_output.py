import asyncio
import dataclasses
import datetime
import inspect
import json
import re
from pathlib import Path

import pydantic
import pytest
import snugfit
from samples import LOG, swamped


def test_output_that_fits_is_the_same_object() -> None:
    rows = [{"id": 1}]
    assert snugfit.cap(rows).output is rows


def test_cut_json_is_still_json() -> None:
    capped = snugfit.cap({"rows": [{"id": number} for number in range(5000)], "cursor": "c9"}, 300)
    assert json.loads(capped.output)["cursor"] == "c9" and capped.report.after <= 300
    assert "handle" not in capped.report


def test_a_model_is_capped_with_the_fields_that_were_never_set() -> None:
    class Page(pydantic.BaseModel):
        rows: list[int] = pydantic.Field(default_factory=list)
        has_more: bool = True
        cursor: str | None = None

    page = Page()
    page.rows.extend(range(5000))
    output = json.loads(snugfit.cap(page, 300).output)
    assert (output["rows"][:3], output["has_more"], output["cursor"]) == ([0, 1, 2], True, None)


def test_values_that_json_lacks_stand_as_their_text() -> None:
    @dataclasses.dataclass
    class Row:
        at: datetime.date
        mean: float

    day = datetime.date(2024, 2, 29)
    small = {day: Row(day, float("nan"))}
    assert snugfit.cap(small).output is small
    assert json.loads(snugfit.cap([small] * 500, 300).output)[0] == {
        "2024-02-29": {"at": "2024-02-29", "mean": "nan"}
    }


def test_read_more_finds_what_was_cut_for_its_tenant_only(tmp_path: Path) -> None:
    store = snugfit.Store(tmp_path / "store", tenant="a")
    capped = snugfit.cap(LOG, 300, store=store)
    query = {"handle": capped.report.handle, "search": "test 2000 "}
    assert "test 2000 passed" not in capped.output
    assert "test 2000 passed" in snugfit.read_more(query, store)
    assert "is not stored" in snugfit.read_more(
        json.dumps(query), snugfit.Store(tmp_path / "store", tenant="b")
    )


def test_a_fit_keeps_the_outputs_that_it_names(tmp_path: Path) -> None:
    store, request = snugfit.Store(tmp_path / "store"), {**swamped(), "tools": [snugfit.read_more_tool()]}
    handle = re.findall(r"out_[0-9a-f]+", str(snugfit.fit(request, 1500, store=store).request["messages"]))[0]
    assert "test 2000 passed" in snugfit.read_more({"handle": handle, "search": "test 2000 "}, store)


def test_a_file_that_is_no_store_is_refused(tmp_path: Path) -> None:
    (tmp_path / "notes").write_text(LOG)
    with pytest.raises(OSError, match="not a snugfit store"):
        snugfit.Store(tmp_path / "notes")


def test_the_decorator_caps_plain_and_async_tools() -> None:
    @snugfit.capped(300)
    def run(path: str) -> str:
        """Runs tests."""
        return LOG

    @snugfit.capped(300)
    async def arun(path: str) -> str:
        return LOG

    assert run("a") == asyncio.run(arun(path="a")) == snugfit.cap(LOG, 300).output != LOG
    assert (run.__doc__, list(inspect.signature(run).parameters)) == ("Runs tests.", ["path"])
    with pytest.raises(snugfit.InvalidRequest, match="at least 200"):
        snugfit.capped(5)
