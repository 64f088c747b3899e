"""A provider on the loopback interface, which answers as a test tells it to."""

import gzip
import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


class Received(NamedTuple):
    path: str
    headers: Any
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


class Upstream(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received: list[Received] = []
        self.replies: list[tuple[int, dict[str, str], Any]] = []
        self.may_finish = threading.Event()
        self.was_kept_waiting = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reply(self, body: Any, status: int = 200, headers: dict[str, str] | None = None) -> None:
        headers = {"content-type": "application/json", **(headers or {})}
        data = json.dumps(body).encode()
        self.replies.append(
            (status, headers, [gzip.compress(data) if "content-encoding" in headers else data])
        )

    def stream(self, *events: dict[str, Any]) -> None:
        """The last event waits for `may_finish`, so a client that buffers is kept waiting."""

        def chunks() -> Iterator[bytes]:
            for event in events:
                if event is events[-1]:
                    self.was_kept_waiting = not self.may_finish.wait(20)
                name = f"event: {event['type']}\n" if "type" in event else ""
                yield f"{name}data: {json.dumps(event)}\n\n".encode()

        self.replies.append((200, {"content-type": "text/event-stream"}, chunks()))


class Handler(BaseHTTPRequestHandler):
    server: Upstream

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.received.append(Received(self.path, self.headers, body))
        status, headers, chunks = self.server.replies.pop(0)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.writelines(chunks)

    def log_message(self, *_: object) -> None:
        pass
