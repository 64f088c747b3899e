"""The official SDKs through the proxy, with nothing changed but the base URL."""

import unittest
from collections.abc import Callable, Iterator
from typing import NamedTuple

import anthropic
import openai
from google import genai
from launch import snugfit_proxy
from provider import TEXT, provider

Messages = list[dict[str, str]]
TASK = "Check every row of the ledger."


def openai_chat(url: str, key: str, messages: Messages, stream: bool) -> Iterator[str]:
    with openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0) as client:
        reply = client.chat.completions.create(model="gpt-4o", messages=messages, stream=stream)
        if stream:
            yield from (chunk.choices[0].delta.content for chunk in reply)
        else:
            yield reply.choices[0].message.content


def openai_responses(url: str, key: str, messages: Messages, stream: bool) -> Iterator[str]:
    with openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0) as client:
        reply = client.responses.create(model="gpt-4o", input=messages, stream=stream)
        if stream:
            yield from (event.delta for event in reply if event.type == "response.output_text.delta")
        else:
            yield reply.output_text


def claude(url: str, key: str, messages: Messages, stream: bool) -> Iterator[str]:
    request = {"model": "claude-opus-4-6", "max_tokens": 100, "messages": messages}
    with anthropic.Anthropic(base_url=url, api_key=key, max_retries=0) as client:
        if stream:
            with client.messages.stream(**request) as reply:
                yield from reply.text_stream
        else:
            yield client.messages.create(**request).content[0].text


def gemini(url: str, key: str, messages: Messages, stream: bool) -> Iterator[str]:
    roles = {"user": "user", "assistant": "model"}
    contents = [{"role": roles[m["role"]], "parts": [{"text": m["content"]}]} for m in messages]
    request = {"model": "gemini-2.5-pro", "contents": contents}
    with genai.Client(api_key=key, vertexai=False, http_options={"base_url": url}) as client:
        if stream:
            yield from (chunk.text for chunk in client.models.generate_content_stream(**request))
        else:
            yield client.models.generate_content(**request).text


class Sdk(NamedTuple):
    call: Callable[[str, str, Messages, bool], Iterator[str]]
    bad_request: type[Exception]
    rate_limit: type[Exception]
    # What frameworks look for in this provider's overflow.
    overflow: str


SDKS = [
    Sdk(openai_chat, openai.BadRequestError, openai.RateLimitError, "maximum context length"),
    Sdk(openai_responses, openai.BadRequestError, openai.RateLimitError, "maximum context length"),
    Sdk(claude, anthropic.BadRequestError, anthropic.RateLimitError, "prompt is too long"),
    Sdk(
        gemini, genai.errors.ClientError, genai.errors.ClientError, "400 INVALID_ARGUMENT.*input token count"
    ),
]


def chat(turns: int) -> Messages:
    messages = [{"role": "user", "content": TASK}]
    for turn in range(turns):
        reply = f"Row {turn} is in good order. " * 12
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": "Next."}]
    return messages


class ThroughTheProxy(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.provider = cls.enterClassContext(provider())
        cls.url = cls.enterClassContext(snugfit_proxy(cls.provider.url, "--budget", "3000")).url

    def for_each(self, check: Callable[[Sdk, Callable[..., str]], None]) -> None:
        for sdk in SDKS:
            for stream in [False, True]:
                # A key of its own, so that no case learns from another.
                key = f"key-{self.id()}-{sdk.call.__name__}-{stream}"

                def ask(
                    messages: Messages,
                    url: str = self.url,
                    sdk: Sdk = sdk,
                    key: str = key,
                    stream: bool = stream,
                ) -> str:
                    self.provider.first_word_arrived.clear()
                    words = []
                    for word in sdk.call(url, key, messages, stream):
                        self.provider.first_word_arrived.set()
                        words.append(word)
                    self.assertIn(key, self.provider.calls[-1][0])
                    return "".join(words)

                self.provider.calls.clear()
                self.provider.refusals.clear()
                with self.subTest(sdk.call.__name__, stream=stream):
                    check(sdk, ask)

    def bodies(self) -> list[str]:
        return [body for _, body in self.provider.calls]

    def test_a_request_that_fits_arrives_as_it_would_directly(self) -> None:
        def check(_: Sdk, ask: Callable[..., str]) -> None:
            self.assertEqual([ask(chat(2)), ask(chat(2), self.provider.url)], [TEXT, TEXT])
            self.assertEqual(*self.bodies())

        self.for_each(check)

    def test_a_long_conversation_is_fitted(self) -> None:
        def check(_: Sdk, ask: Callable[..., str]) -> None:
            self.assertEqual(ask(chat(60)), TEXT)
            [sent] = self.bodies()
            self.assertRegex(sent, rf"{TASK}.*\[snugfit:.*Row 59 ")
            self.assertNotIn("Row 0 ", sent)

        self.for_each(check)

    def test_the_providers_overflow_is_retried_unseen(self) -> None:
        def check(_: Sdk, ask: Callable[..., str]) -> None:
            self.provider.refusals.append((400, "This model's maximum context length is 1200 tokens."))
            self.assertEqual(ask(chat(15)), TEXT)
            self.assertEqual(["[snugfit:" in body for body in self.bodies()], [False, True])

        self.for_each(check)

    def test_an_overflow_raises_the_usual_error_with_the_breakdown(self) -> None:
        def check(sdk: Sdk, ask: Callable[..., str]) -> None:
            with self.assertRaisesRegex(sdk.bad_request, f"(?s)(?=.*{sdk.overflow}).*user_input") as raised:
                ask([{"role": "user", "content": TASK * 1000}])
            self.assertEqual(self.bodies(), [])
            if isinstance(raised.exception, openai.APIError):
                self.assertEqual(raised.exception.code, "context_length_exceeded")

        self.for_each(check)

    def test_a_rate_limit_raises_the_usual_error(self) -> None:
        def check(sdk: Sdk, ask: Callable[..., str]) -> None:
            self.provider.refusals.append((429, "Too many tokens per minute."))
            with self.assertRaisesRegex(sdk.rate_limit, "429.*per minute"):
                ask(chat(2))
            self.assertEqual(len(self.bodies()), 1)

        self.for_each(check)
