"""The proxy before llama.cpp and Ollama. It is told nothing but the server's URL."""

import json
import unittest
import urllib.error
import urllib.request
from email.message import Message

from launch import DIRECT, snugfit_proxy
from servers import llama_cpp, ollama

WINDOW = 1024
SYSTEM = "You are a ferry clerk."
TASK = "My booking code is PELICAN-47. Help me plan a trip to the islands."


def chat(**more: object) -> dict:
    """About twice the window."""
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": TASK}]
    for turn in range(32):
        reply = f"Ferry {turn} sails from Oban to Mull at nine. It takes cars and has a cafe on board. " * 2
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": "Any other?"}]
    return {"model": "smol", "messages": messages, "stream": False} | more


def post(url: str, body: dict) -> tuple[dict, Message]:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json"})
    with DIRECT.open(request, timeout=600) as response:
        return json.load(response), response.headers


class LlamaCpp(unittest.TestCase):
    def test_a_conversation_that_it_rejects_goes_through(self) -> None:
        server = self.enterContext(llama_cpp(WINDOW))
        system, *messages = chat()["messages"]
        bodies = {
            "/v1/chat/completions": chat(max_tokens=4),
            "/v1/messages": chat(max_tokens=4, system=system["content"], messages=messages),
            "/v1/responses": {"model": "smol", "input": [system, *messages], "max_output_tokens": 4},
        }
        for message in messages:
            message["type"] = "message"
        for path, body in bodies.items():
            with self.subTest(path), self.assertRaises(urllib.error.HTTPError) as refusal:
                post(server + path, body)
            with refusal.exception:
                self.assertIn(b"exceed_context_size_error", refusal.exception.read())
            # Without the probe, the refusal has to teach the window.
            for flags, retries in [([], "0"), (["--no-probe"], "1")]:
                with self.subTest(path, flags=flags), snugfit_proxy(server, *flags) as proxy:
                    _, headers = post(proxy.url + path, body)
                    self.assertEqual(headers["x-snugfit-status"], "fitted")
                    self.assertEqual(headers.get("x-snugfit-retries", "0"), retries)


class Ollama(unittest.TestCase):
    def check(self, path: str, body: dict) -> None:
        def prompt(url: str) -> str:
            # Ollama answers this with the prompt that the model would get, after its own truncation.
            reply, _ = post(url + path, body | {"_debug_render_only": True})
            return reply["_debug_info"]["rendered_template"]

        server = self.enterContext(ollama(WINDOW))
        # The first call finds both the proxy and the server cold.
        proxy = self.enterContext(snugfit_proxy(server)).url
        self.assertRegex(prompt(proxy), rf"(?s){SYSTEM}.*{TASK}.*\[snugfit:.*Ferry 31 ")
        self.assertNotIn(TASK, prompt(server))

        reply, headers = post(proxy + path, body)
        used = reply.get("prompt_eval_count") or reply["usage"]["prompt_tokens"]
        self.assertEqual(headers["x-snugfit-status"], "fitted")
        self.assertLessEqual(used, int(headers["x-snugfit-budget"]))

    def test_the_native_api_keeps_the_system_prompt_and_the_task(self) -> None:
        self.check("/api/chat", chat(options={"num_predict": 4}))

    def test_the_v1_api_keeps_the_system_prompt_and_the_task(self) -> None:
        self.check("/v1/chat/completions", chat(max_tokens=4))
