"""Servers on free loopback ports, for the length of a `with` block. Tests and benchmarks share this."""

import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import NamedTuple

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server(NamedTuple):
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def serving(command: Sequence[object], health: str, **variables: str) -> Iterator[Server]:
    """Yields once a GET of `health` succeeds. `{port}` is filled in, in the command and the variables."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [str(word).replace("{port}", str(port)) for word in command]
    environment = os.environ | {name: value.replace("{port}", str(port)) for name, value in variables.items()}
    with (
        tempfile.TemporaryFile("a+") as log,
        subprocess.Popen(words, stdout=log, stderr=log, env=environment) as process,
    ):
        try:
            server, deadline = Server(port, process.pid), time.monotonic() + 300
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), DIRECT.open(server.url + health, timeout=5):
                    break
                time.sleep(0.2)
            else:
                log.seek(0)
                raise RuntimeError(f"{words[0]} did not start:\n{log.read()}")
            yield server
        finally:
            process.terminate()


def snugfit_proxy(upstream: str, *flags: str) -> AbstractContextManager[Server]:
    """The proxy of the command that $SNUGFIT names."""
    command = [os.environ["SNUGFIT"], "proxy", "--listen", "127.0.0.1:{port}", "--upstream", upstream]
    return serving([*command, *flags], "/snugfit/health")
