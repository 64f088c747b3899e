"""A server made with the official SDK, which speaks both the handshake and the stateless revision."""

from typing import Annotated

from mcp.server import MCPServer
from pydantic import BaseModel, ConfigDict, Field

server = MCPServer("rows")


class Row(BaseModel):
    id: int
    sku: Annotated[str, Field(pattern=r"^SKU-\d{5}$")]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid")
    rows: Annotated[list[Row], Field(min_length=3)] | None
    total: int


@server.tool()
def table() -> Table:
    return Table(rows=[Row(id=n, sku=f"SKU-{n:05}") for n in range(5000)], total=5000)


server.run()
