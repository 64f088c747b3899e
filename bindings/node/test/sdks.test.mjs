import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { APICallError, generateText, streamText } from "ai";
import OpenAI from "openai";
import { createFetch, diagnose } from "snugfit";

import { provider } from "./provider.mjs";
import { chat } from "./requests.mjs";

const [GPT, CLAUDE] = ["gpt-4o", "claude-sonnet-4-5"];

function official(create, textOf, deltaOf, BadRequest) {
  return {
    isOwnError: (error) => error instanceof BadRequest,
    ask: async (settings, messages) => textOf(await create(settings, messages, false)),
    async *stream(settings, messages, signal) {
      for await (const event of await create(settings, messages, true, signal)) yield deltaOf(event) ?? "";
    },
  };
}

function vercel(modelOf) {
  return {
    isOwnError: (error) => APICallError.isInstance(error),
    ask: async (settings, messages) => (await generateText({ model: modelOf(settings), messages })).text,
    stream: (settings, messages, abortSignal) =>
      streamText({ model: modelOf(settings), messages, abortSignal }).textStream,
  };
}

const SDKS = {
  "OpenAI chat": official(
    (settings, messages, stream, signal) =>
      new OpenAI(settings).chat.completions.create({ model: GPT, messages, stream }, { signal }),
    (reply) => reply.choices[0].message.content,
    (event) => event.choices[0].delta.content,
    OpenAI.BadRequestError,
  ),
  "OpenAI responses": official(
    (settings, input, stream, signal) =>
      new OpenAI(settings).responses.create({ model: GPT, input, stream }, { signal }),
    (reply) => reply.output_text,
    (event) => event.delta,
    OpenAI.BadRequestError,
  ),
  Anthropic: official(
    (settings, messages, stream, signal) =>
      new Anthropic(settings).messages.create(
        { model: CLAUDE, max_tokens: 100, messages, stream },
        { signal },
      ),
    (reply) => reply.content[0].text,
    (event) => event.delta?.text,
    Anthropic.BadRequestError,
  ),
  "AI SDK, OpenAI chat": vercel((settings) => createOpenAI(settings).chat(GPT)),
  "AI SDK, OpenAI responses": vercel((settings) => createOpenAI(settings)(GPT)),
  "AI SDK, Anthropic": vercel((settings) => createAnthropic(settings)(CLAUDE)),
};

async function setUp(t) {
  const [upstream, reports] = [await provider(t), []];
  const fetch = createFetch({ budget: 1000, onReport: (report) => reports.push(report) });
  return { ...upstream, reports, settings: { baseURL: upstream.url, apiKey: "test", fetch } };
}

for (const [name, { ask, stream, isOwnError }] of Object.entries(SDKS)) {
  describe(name, { timeout: 120_000 }, () => {
    test("a long request is fitted", async (t) => {
      const { settings, calls, reports } = await setUp(t);
      assert.equal(await ask(settings, chat(30)), "Hello");
      assert(calls[0].tokens <= 1000 && reports[0].requested > 2000);
      assert.deepEqual(
        reports.map((report) => report.used),
        [calls[0].tokens],
      );
    });

    test("a stream arrives as it is written", async (t) => {
      const { settings, calls, reports, resume } = await setUp(t);
      let text = "";
      for await (const delta of stream(settings, chat(30))) if ((text += delta) === "Hel") resume();
      assert.equal(text, "Hello");
      assert.deepEqual(
        reports.map((report) => [report.status, report.used]),
        [["fitted", calls[0].tokens]],
      );
    });

    test("an abort in mid-stream closes the connection", async (t) => {
      const { settings, calls, reports } = await setUp(t);
      const controller = new AbortController();
      for await (const delta of stream(settings, chat(30), controller.signal)) if (delta) controller.abort();
      await calls[0].closed;
      assert.equal(reports.length, 1);
    });

    test("an overflow is the SDK's own 400, and is not sent", async (t) => {
      const { settings, calls, reports } = await setUp(t);
      const error = await ask(settings, [{ role: "user", content: "word ".repeat(3000) }]).catch(
        (error) => error,
      );
      assert(isOwnError(error), error);
      assert.equal(error.status ?? error.statusCode, 400);
      assert.deepEqual([diagnose(error).overflow, diagnose(error).limit], [true, 1000]);
      assert.deepEqual([calls, reports.map((report) => report.status)], [[], ["overflow"]]);
    });
  });
}
