import asyncio
import re
from pathlib import Path
from typing import Any

import pytest
import snugfit
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage, ToolMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from samples import LOG, chat, swamped
from snugfit.langchain import SnugfitMiddleware, trim_messages


class Scripted(BaseChatModel):
    """Runs the tests, searches their output if it has a handle, and stops."""

    model_name: str = "gpt-4o"
    seen: list[Any]
    _llm_type = "scripted"

    def bind_tools(self, *_: object, **__: object) -> "Scripted":
        return self

    def _generate(self, messages: list[Any], *_: object, **__: object) -> ChatResult:
        self.seen.append(messages)
        calls = [{"id": "a", "name": "run", "args": {}}] if len(self.seen) == 1 else []
        if len(self.seen) == 2 and (handle := re.search(r"out_[0-9a-f]+", messages[-1].content)):
            calls = [{"id": "b", "name": "read_more", "args": {"handle": handle[0], "search": "test 2000 "}}]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Done.", tool_calls=calls))])


def run() -> str:
    """Runs the tests."""
    return LOG


@pytest.mark.parametrize("is_async", [False, True])
def test_an_agent_sees_a_capped_result_and_reads_the_rest(tmp_path: Path, is_async: bool) -> None:
    model = Scripted(seen=[])
    reports: list[snugfit.Report] = []
    middleware = SnugfitMiddleware(2000, store=snugfit.Store(tmp_path / "store"), on_report=reports.append)
    agent = create_agent(model, [run], system_prompt="Be brief.", middleware=[middleware])
    task: Any = {"messages": [("user", "Run the tests.")]}
    state = asyncio.run(agent.ainvoke(task)) if is_async else agent.invoke(task)
    assert [message.type for message in model.seen[1]] == ["system", "human", "ai", "tool"]
    assert "test 2000 passed" not in model.seen[1][-1].content
    assert "test 2000 passed" in model.seen[2][-1].content
    assert state["messages"][2].content == LOG
    assert reports[1].model == "gpt-4o" and reports[1].blocks["tools"]["after"] > 0


@pytest.mark.parametrize(
    "tool", [{"type": "web_search_20250305", "name": "web_search"}, {"google_search": {}}]
)
def test_a_tool_that_the_provider_runs_is_counted(tool: dict[str, Any]) -> None:
    model = Scripted(seen=[], model_name="claude-sonnet-4-5")
    reports: list[snugfit.Report] = []
    agent = create_agent(model, [tool], middleware=[SnugfitMiddleware(9000, on_report=reports.append)])
    agent.invoke({"messages": [*chat(0)]})
    own = snugfit.count({"messages": chat(0), "tools": [tool]}, model=model.model_name, format="anthropic")
    assert reports[0].tokens >= own.tokens


def test_geminis_declarations_are_counted() -> None:
    tool = {"function_declarations": [{"name": "run", "description": LOG}]}
    agent = create_agent(Scripted(seen=[]), [tool], middleware=[SnugfitMiddleware(9000)])
    with pytest.raises(snugfit.ContextOverflow):
        agent.invoke({"messages": [*chat(0)]})


def test_trimming_takes_langchains_arguments_and_keeps_the_task() -> None:
    messages = [SystemMessage("Be brief."), *convert_to_messages(chat())]
    usual = {"strategy": "last", "start_on": "human", "end_on": ("human", "tool"), "include_system": True}
    trimmed = trim_messages(messages, max_tokens=1500, token_counter=Scripted(seen=[]), **usual)
    assert trimmed[0] is messages[0] and trimmed[-1] is messages[-1] and len(trimmed) < len(messages)
    assert "Question 0?" in trimmed[1].content and "[snugfit:" in str(trimmed)


def test_an_edited_message_keeps_its_other_fields() -> None:
    result = ToolMessage(LOG, tool_call_id="a", id="m3", artifact=[1], status="error")
    capped = trim_messages([*swamped()["messages"][:2], result], max_tokens=1000)[2]
    assert "[snugfit:" in capped.content and result.content == LOG
    assert capped.model_copy(update={"content": LOG}) == result


def test_without_messages_it_is_a_runnable() -> None:
    trimmer = trim_messages(max_tokens=1500, model="gpt-4o")
    expected = trim_messages(chat(), max_tokens=1500, model="gpt-4o")
    assert trimmer.invoke(chat()) == asyncio.run(trimmer.ainvoke(chat())) == expected


def test_what_cannot_be_honoured_is_refused() -> None:
    with pytest.raises(ValueError, match="strategy"):
        trim_messages(chat(), max_tokens=1500, strategy="first")
    with pytest.raises(TypeError, match="token_counter"):
        trim_messages(chat(), max_tokens=5, token_counter=len)
    with pytest.raises(snugfit.ContextOverflow):
        trim_messages([SystemMessage(LOG), *chat(0)], max_tokens=1500)
