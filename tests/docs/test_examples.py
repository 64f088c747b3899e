"""Runs each example by itself, after the `given` file of its language, with a mock for every provider."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from manual import EXAMPLES, ROOT, Example
from provider import provider

HERE = Path(__file__).parent
TARGET = Path(os.environ["CARGO_TARGET_DIR"])
# Other tests have these: rustdoc runs the Rust, and the proxy's tests read the TOML.
NOT_RUN_HERE = {"rust", "toml", "text", "yaml", "promql"}
Environment = dict[str, str]


def written_in(language: str) -> Callable[..., object]:
    examples = [example for example in EXAMPLES if example.language == language]
    assert examples
    return pytest.mark.parametrize("example", examples, ids=lambda example: example.place)


@pytest.fixture
def environment(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Environment]:
    """Moves to a folder with the files that examples name. The user's keys and settings stay out."""
    monkeypatch.chdir(tmp_path)
    # Over every budget in the manual but 100,000, so that examples cut and summarise.
    turn = [{"role": "assistant", "content": "All is well. " * 250}, {"role": "user", "content": "Go on."}]
    messages = [{"role": "user", "content": "Check the rows."}, *turn * 40]
    Path("request.json").write_text(json.dumps({"model": "gpt-4o", "messages": messages}))
    Path("app.py").write_text("import openai; openai.OpenAI().responses.create(model='gpt-4o', input='Hi')")
    Path("node_modules").symlink_to(TARGET / "sdk-node/node_modules")
    shutil.copy(ROOT / "crates/snugfit-tokens/tests/data/tokenizer.json", ".")
    with provider() as upstream:
        yield {
            "PATH": os.pathsep.join([f"{TARGET}/debug", os.path.dirname(sys.executable), os.environ["PATH"]]),
            "HOME": str(tmp_path),
            "UPSTREAM": upstream.url,
            "OPENAI_BASE_URL": f"{upstream.url}/v1",
            "ANTHROPIC_BASE_URL": upstream.url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "npm_config_offline": "true",
            **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"], "unused"),
        }


def run(command: list[object], environment: Environment, shown: str | None, cwd: Path | None = None) -> None:
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    ran = subprocess.run(command, env=environment, cwd=cwd, text=True, timeout=300, check=False, **streams)
    assert ran.returncode == 0, ran.stdout[-4000:]
    # A summariser that is written wrongly fails no call.
    assert "summary_failed" not in ran.stdout
    if shown is not None:
        assert comparable(ran.stdout) == comparable(shown)


def comparable(output: str) -> object:
    """A page may lay JSON out for its reader."""
    try:
        return json.loads(output)
    except ValueError:
        return output


@written_in("sh")
def test_shell(example: Example, environment: Environment) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        proxy = f"127.0.0.1:{probe.getsockname()[1]}"
    stand_ins = {
        "https://api.openai.com": "$UPSTREAM",
        "http://127.0.0.1:4318": "$UPSTREAM",
        "http://127.0.0.1:7684": f"http://{proxy}",
        "127.0.0.1:7685": "127.0.0.1:0",
        "cargo run --example ": f"{TARGET}/debug/examples/",
        "cargo run --bin snugfit --": "snugfit",
    }
    code = example.code
    for real, stand_in in stand_ins.items():
        code = code.replace(real, stand_in)
    assert not re.search(rf"://(?!{proxy})", code), "the example names a server that has no stand-in"
    script = (HERE / "given.sh").read_text() + code
    run(["bash", "-c", script], environment | {"PROXY": proxy}, example.output)


@written_in("python")
def test_python(example: Example, environment: Environment) -> None:
    run([sys.executable, "-c", (HERE / "given.py").read_text() + example.code], environment, example.output)


@written_in("js")
def test_javascript(example: Example, environment: Environment) -> None:
    command = ["node", "--import", HERE / "given.mjs", "--input-type=module", "--eval", example.code]
    run(command, environment | {"NODE_DEBUG": "snugfit"}, example.output, cwd=ROOT / "bindings/node")


@written_in("json")
def test_json_parses_and_a_request_fits(example: Example, environment: Environment) -> None:
    if "messages" in json.loads(example.code):
        Path("shown.json").write_text(example.code)
        run(["snugfit", "fit", "shown.json"], environment, example.output)


def test_no_block_is_passed_over_for_a_slip_in_its_label() -> None:
    known = {"sh", "python", "js", "json", *NOT_RUN_HERE}
    assert [example.place for example in EXAMPLES if example.language not in known] == []
