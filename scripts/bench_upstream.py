"""The benchmarks' upstream, which answers chat completions at once. Arguments: PORT [--no-usage]."""

import hashlib
import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STREAMS = 1000
EVENTS = 20
# How long a stream that has begun waits for the others.
GATHERING_SECONDS = 120


def pieces(name: str) -> list[str]:
    """The text of a stream's events, which no other stream shares."""
    return [hashlib.sha256(f"{name} {event}".encode()).hexdigest()[:24] + " 世界" for event in range(EVENTS)]


def completion(kind: str, choice: dict[str, object], **more: object) -> str:
    head = {"id": "chatcmpl-1", "object": kind, "created": 1, "model": "gpt-4.1"}
    return json.dumps(head | {"choices": [{"index": 0} | choice]} | more, ensure_ascii=False)


class Upstream(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    all_open = threading.Barrier(STREAMS, timeout=GATHERING_SECONDS)

    def do_GET(self) -> None:
        """Says whether all the streams were open at once, and gets ready for more."""
        self.reply(json.dumps(not self.all_open.broken))
        self.all_open.reset()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        if len(body) < 1000 and (request := json.loads(body)).get("stream"):
            self.stream(request["messages"][0]["content"])
            return
        usage = {"prompt_tokens": len(body) // 5, "completion_tokens": 1, "total_tokens": len(body) // 5 + 1}
        message = {"role": "assistant", "content": "Done."}
        more = {} if "--no-usage" in sys.argv else {"usage": usage}
        self.reply(completion("chat.completion", {"message": message, "finish_reason": "stop"}, **more))

    def begin(self, headers: dict[str, str]) -> None:
        self.send_response(200)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, body: str) -> None:
        self.begin({"content-type": "application/json", "content-length": str(len(body))})
        self.wfile.write(body.encode())

    def stream(self, name: str) -> None:
        self.begin({"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for index, piece in enumerate(pieces(name)):
            self.event(completion("chat.completion.chunk", {"delta": {"content": piece}}))
            if index == 0:
                with suppress(threading.BrokenBarrierError):
                    self.all_open.wait()
        self.event(completion("chat.completion.chunk", {"delta": {}, "finish_reason": "stop"}))
        self.event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def event(self, data: str) -> None:
        event = f"data: {data}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
        self.wfile.flush()

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 2 * STREAMS
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Upstream).serve_forever()
