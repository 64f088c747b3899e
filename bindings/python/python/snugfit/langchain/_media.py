"""Media blocks, in each spelling that LangChain takes, as the Chat Completions parts that cost the same."""

from base64 import b64encode
from typing import Any


def media_part(block: dict[str, Any]) -> dict[str, Any] | None:
    """`None` if the block is not media, or is already such a part."""
    match block:
        case {"type": "media", "mime_type": str(mime)}:  # Gemini's
            return _part(mime.partition("/")[0], block)
        case {"type": "image" | "document" as kind, "source": dict(source)}:  # Anthropic's
            if source.get("type") == "text":
                return _part(kind, {"text": source.get("data")})
            # No part holds blocks of its own, so such a document is priced as unknown.
            return None if "content" in source else _part(kind, source)
        case {"type": "image" | "audio" | "video" | "file" | "text-plain" as kind}:  # LangChain's own
            if block.keys() & {"url", "base64", "file_id", "source_type", "text"}:
                return _part(kind, block)
    for kind in ("image", "audio", "video", "document"):  # Bedrock's
        match block.get(kind):
            case {"source": dict(source)} if "content" not in source:
                return _part(kind, source)
    return None


def _part(kind: str, source: dict[str, Any]) -> dict[str, Any]:
    url = _url(source)
    if kind in ("image", "audio", "video"):
        return {"type": f"{kind}_url", f"{kind}_url": url}
    return {"type": "document_url", "document_url": url}


def _url(source: dict[str, Any]) -> object:
    """The core measures what a `data:` URL holds, and takes anything else to be stored elsewhere."""
    data = source.get("base64") or source.get("data") or source.get("bytes")
    if not data and (text := source.get("text")):
        data = str(text).encode(errors="replace")
    if isinstance(data, bytes | bytearray):
        data = b64encode(data).decode()
    return f"data:;base64,{data}" if data else source.get("url")
