"""What the manual's Python examples take from the reader's own program."""

import json
import logging
from pathlib import Path
from types import SimpleNamespace

import openai
from langchain_core.language_models import GenericFakeChatModel

# Reports are logged, and the test looks at them.
logging.basicConfig()

request = json.loads(Path("request.json").read_text())
messages = request["messages"]
tools = []
client = openai.OpenAI()
tool_call = SimpleNamespace(function=SimpleNamespace(arguments='{"handle": "out_00000000000000000000"}'))


class ChatModel(GenericFakeChatModel):
    model_name: str = "gpt-4o"


model = ChatModel(messages=iter(["Hello"]))
