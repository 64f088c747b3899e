"""Model servers on loopback, for the length of a `with` block."""

import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

HOME = Path(os.environ["SNUGFIT_LOCAL_MODELS"])
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def llama_cpp(window: int, *more_flags: str) -> Iterator[str]:
    """Yields the server's URL. It samples greedily, so that runs repeat."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} -c {window} -np 1 -t 1 --jinja --offline"
    flags += " --temp 0 --repeat-penalty 1.2"
    command = [HOME / "llama/bin/llama-server", "-m", HOME / "smol.gguf", *flags.split(), *more_flags]
    log = HOME / "llama.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            for _ in range(120):
                time.sleep(1)
                assert server.poll() is None, f"the server stopped; see {log}"
                with suppress(OSError), DIRECT.open(f"{url}/health", timeout=5):
                    break
            else:
                raise TimeoutError(f"the server did not start; see {log}")
            yield url
        finally:
            server.terminate()
