"""Drives `snugfit mcp` with the official client, which validates each result against its outputSchema.

Usage: check_mcp.py SNUGFIT NODE_PREFIX
"""

import asyncio
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, TextContent

SNUGFIT, NODE_PREFIX = (str(Path(argument).resolve()) for argument in sys.argv[1:])
BUDGET = 4000
MODES = {"legacy": "2025-11-25", "auto": "2026-07-28"}


def wrapped(directory: Path, mode: str, *server: str) -> Client:
    flags = ["--budget", str(BUDGET), "--model", "gpt-4o", "--store-file", str(directory / "store")]
    parameters = StdioServerParameters(command=SNUGFIT, args=["mcp", *flags, "--", *server], cwd=NODE_PREFIX)
    return Client(parameters, mode=mode, read_timeout_seconds=120)


def tokens(text: str) -> int:
    """The tokens that a text adds to a request."""

    def count(content: str) -> int:
        body = json.dumps({"model": "gpt-4o", "messages": [{"role": "user", "content": content}]})
        return int(
            json.loads(subprocess.check_output([SNUGFIT, "count", "--json", "--quiet"], input=body.encode()))[
                "tokens"
            ]
        )

    return count(text) - count("")


def text_of(result: CallToolResult) -> str:
    assert not result.is_error, result
    return "".join(block.text for block in result.content if isinstance(block, TextContent))


def handle_in(text: str) -> str:
    found = re.search(r"out_[0-9a-f]+", text)
    assert found, text
    return found[0]


def assert_capped(result: CallToolResult) -> None:
    assert tokens(text_of(result)) <= BUDGET
    assert tokens(json.dumps(result.structured_content, separators=(",", ":"))) <= BUDGET


async def assert_finds(client: Client, handle: str, row: dict[str, Any]) -> None:
    found = text_of(await client.call_tool("read_more", {"handle": handle, "search": row["sku"]}))
    assert json.dumps(row, separators=(",", ":")) in re.sub(r"\s", "", found), found


async def tool_names(client: Client) -> list[str]:
    return [tool.name for tool in (await client.list_tools()).tools]


async def check_filesystem_server(directory: Path) -> None:
    rows = [
        {"id": n, "sku": f"SKU-{n:05}", "stock": n * 7919 % 1000, "bin": f"b{n % 97}"} for n in range(2200)
    ]
    large, small = directory / "rows.json", directory / "small.txt"
    large.write_text(json.dumps({"rows": rows}))
    small.write_text("Grüße\n", encoding="utf-8")
    assert tokens(large.read_text()) >= 60_000

    async with wrapped(directory, "auto", "npx", "--no", "mcp-server-filesystem", str(directory)) as client:
        names = await tool_names(client)
        assert names.count("read_more") == 1 and "read_text_file" in names
        assert text_of(await client.call_tool("read_text_file", {"path": str(small)})) == "Grüße\n"
        result = await client.call_tool("read_text_file", {"path": str(large)})
        assert_capped(result)
        handle = handle_in(text_of(result))
        assert handle_in(result.structured_content["content"]) == handle
        for row in [*rows[::25], rows[-1]]:
            await assert_finds(client, handle, row)

    for mode, version in MODES.items():
        async with wrapped(directory, mode) as alone:
            assert (alone.protocol_version, await tool_names(alone)) == (version, ["read_more"])
            await assert_finds(alone, handle, rows[1234])


async def check_sdk_server(directory: Path) -> None:
    server = str(Path(__file__).resolve().with_name("rows_server.py"))
    for mode, version in MODES.items():
        async with wrapped(directory, mode, sys.executable, server) as client:
            assert client.protocol_version == version
            # The call comes first, so the wrapper has to ask for the schema itself.
            result = await client.call_tool("table", {})
            assert_capped(result)
            assert result.structured_content["total"] == 5000
            assert await tool_names(client) == ["table", "read_more"]
            await assert_finds(client, handle_in(text_of(result)), {"id": 4321, "sku": "SKU-04321"})


with tempfile.TemporaryDirectory() as temporary:
    asyncio.run(check_filesystem_server(Path(temporary).resolve()))
    asyncio.run(check_sdk_server(Path(temporary)))
print("The MCP wrapper works with the official client.")
