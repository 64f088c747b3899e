"""A provider on loopback that says "Hello there" in four formats, or refuses what is too long."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
WORDS = ["Hello", " there"]
TEXT = "".join(WORDS)


def openai_chat() -> tuple[Json, list[Json]]:
    def reply(kind: str, **choice: object) -> Json:
        return {"id": "c", "object": kind, "created": 1, "model": "m", "choices": [{"index": 0} | choice]}

    whole = reply("chat.completion", message={"role": "assistant", "content": TEXT}, finish_reason="stop")
    return whole, [reply("chat.completion.chunk", delta={"content": word}) for word in WORDS]


def openai_responses() -> tuple[Json, list[Json]]:
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": TEXT}]}
    whole = {"id": "r", "object": "response", "status": "completed", "output": [message]}
    deltas = [{"type": "response.output_text.delta", "delta": word} for word in WORDS]
    created = {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}}
    return whole, [created, *deltas, {"type": "response.completed", "response": whole}]


def anthropic() -> tuple[Json, list[Json]]:
    empty = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": {"output_tokens": 2}}
    deltas = [{"type": "text_delta", "text": word} for word in WORDS]
    return empty | {"content": [{"type": "text", "text": TEXT}]}, [
        {"type": "message_start", "message": empty},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_stop"},
    ]


def gemini() -> tuple[Json, list[Json]]:
    def reply(text: str) -> Json:
        return {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}

    return reply(TEXT), [reply(word) for word in WORDS]


class Provider(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # Each call's headers and body.
        self.calls: list[tuple[str, str]] = []
        # The status and message of the next replies.
        self.refusals: list[tuple[int, str]] = []
        # A stream stops after its first word until this is set, so a proxy that buffers fails.
        self.first_word_arrived = threading.Event()


class Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        self.server.calls.append((str(self.headers), body))
        formats = {"completions": openai_chat, "responses": openai_responses, "messages": anthropic}
        whole, events = formats.get(self.path.rpartition("/")[2], gemini)()
        if self.server.refusals:
            status, message = self.server.refusals.pop(0)
            self.begin(status, "application/json")
            self.wfile.write(json.dumps({"error": {"code": status, "message": message}}).encode())
        elif json.loads(body).get("stream") or "alt=sse" in self.path:
            self.begin(200, "text/event-stream")
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
                if WORDS[0] in json.dumps(event) and not self.server.first_word_arrived.wait(30):
                    return
        else:
            self.begin(200, "application/json")
            self.wfile.write(json.dumps(whole).encode())

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def provider() -> Iterator[Provider]:
    with Provider() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
