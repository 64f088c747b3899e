"""Model servers on loopback, for the length of a `with` block."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from launch import serving

HOME = Path(os.environ["SNUGFIT_LOCAL_MODELS"]).absolute()
MODELFILE = '''FROM ./smol.gguf
PARAMETER temperature 0
PARAMETER num_thread 1
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
'''


@contextmanager
def llama_cpp(window: int, *more_flags: str) -> Iterator[str]:
    """Yields the server's URL. It samples greedily, so that runs repeat."""
    flags = f"--host 127.0.0.1 --port {{port}} -c {window} -np 1 -t 1 --jinja --offline"
    flags += " --temp 0 --repeat-penalty 1.2"
    command = [HOME / "llama/bin/llama-server", "-m", HOME / "smol.gguf", *flags.split(), *more_flags]
    with serving(command, "/health") as server:
        yield server.url


@contextmanager
def ollama(window: int) -> Iterator[str]:
    """Yields the URL of a server that has the model `smol`, and has not loaded it."""
    program, home = HOME / "ollama/bin/ollama", HOME / "ollama-home"
    home.mkdir(exist_ok=True)
    settings = {"HOME": str(home), "OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": str(window)}
    with serving([program, "serve"], "/api/version", OLLAMA_HOST="127.0.0.1:{port}", **settings) as server:
        (HOME / "Modelfile").write_text(MODELFILE)
        client = settings | {"OLLAMA_HOST": server.url}
        subprocess.run([program, "create", "smol"], cwd=HOME, env=client, check=True, capture_output=True)
        yield server.url
