"""Summaries from llama.cpp. The model is tiny, so these test the exchange and not the prose."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from servers import llama_cpp

WINDOW = 1024
BUDGET = 700


def chat(turns: int) -> dict:
    messages = [{"role": "user", "content": "Help me plan a trip to the islands."}]
    for turn in range(turns):
        reply = f"Ferry {turn} sails from Oban to Mull at nine. It takes cars and has a cafe on board. " * 4
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": "Any other?"}]
    return {"model": "gpt-4o", "messages": messages}


class Summaries(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        # The model takes no notice of a limit in words, so the server ends its reply after one sentence.
        cls.url = cls.enterClassContext(llama_cpp(WINDOW, "--reverse-prompt", "."))

    def fit(self, body: dict, flags: str, window: int = WINDOW) -> tuple[str, dict]:
        report = Path(self.enterContext(tempfile.TemporaryDirectory())) / "report.json"
        flags += f" --budget {BUDGET} --summarizer {self.url} --summarizer-model smol"
        flags += f" --summarizer-window {window} --summarizer-timeout 300 --forget-summaries"
        command = [os.environ["SNUGFIT"], "fit", "--report", report, *flags.split()]
        done = subprocess.run(command, input=json.dumps(body), capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)["messages"][0]["content"], json.loads(report.read_text())

    def test_both_apis_summarise_the_history(self) -> None:
        for api in ["openai-chat", "anthropic"]:
            with self.subTest(api):
                note, report = self.fit(chat(7), f"--summary-tokens 100 --summarizer-format {api}")
                self.assertEqual(report["findings"], [])
                self.assertEqual(report["changes"][0]["kind"], "summarize_history")
                self.assertRegex(note, r"\n> .*(?i:ferry|Mull|Oban|island)")
                self.assertLessEqual(report["at_most"], BUDGET)

    def test_a_window_that_the_server_lacks_leaves_the_plain_note(self) -> None:
        body = chat(1)
        body["messages"][1]["content"] *= 20
        body["messages"] += chat(1)["messages"][1:]
        note, report = self.fit(body, "", window=8 * WINDOW)
        self.assertIn("status 400", report["findings"][0]["why"])
        self.assertNotIn("summary", note)
