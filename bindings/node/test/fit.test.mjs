import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";

import {
  ContextOverflow,
  count,
  diagnose,
  fit,
  InvalidInput,
  Tokenizer,
  truncateContext,
  window,
} from "snugfit";

import { chat, deepFreeze } from "./requests.mjs";

const fixtures = JSON.parse(readFileSync(new URL("../../../fixtures/fit.json", import.meta.url), "utf8"));

function outcome(request, options) {
  try {
    const fitted = fit(request, options);
    return { fitted: fitted.request, report: fitted.report };
  } catch (error) {
    if (error instanceof ContextOverflow) return { report: { ...error.report, ...error.breakdown } };
    assert(error instanceof InvalidInput, error);
    return { report: { status: "invalid", kind: error.kind, at: error.at, why: error.why } };
  }
}

for (const { name, request, options, ...expected } of deepFreeze(fixtures)) {
  test(`fixture: ${name}`, () => {
    assert.deepEqual(outcome(request, options), expected);
    for (const serialized of [JSON.stringify(request), Buffer.from(JSON.stringify(request))]) {
      const { fitted, report } = outcome(serialized, options);
      assert.deepEqual([fitted && JSON.parse(fitted), report], [expected.fitted, expected.report]);
      if (fitted) assert.equal(fitted.constructor, serialized.constructor);
    }
  });
}

test("kept messages are the caller's own, in a list that is not", () => {
  const request = { model: "gpt-4o", messages: chat(30) };
  for (const budget of [1000, 100_000]) {
    const { messages } = fit(request, { budget }).request;
    assert.equal(messages.at(-2), request.messages.at(-2));
    assert.notEqual(messages, request.messages);
  }
});

test("a history with toJSON is read as JSON reads it", () => {
  const fitted = (messages) => fit({ model: "gpt-4o", messages }, { budget: 1000 }).request;
  assert.deepEqual(fitted({ toJSON: () => chat(30) }), fitted(chat(30)));
});

test("binary images are priced, and stay binary in an edited message", () => {
  const bytes = readFileSync(new URL("../../../crates/snugfit/tests/media/files/black.gif", import.meta.url));
  const request = (bytes) => ({
    modelId: "anthropic.claude-sonnet-4-5",
    messages: [
      { role: "user", content: [{ image: { format: "gif", source: { bytes } } }, { text: "What?" }] },
    ],
  });
  assert.deepEqual(count(request(bytes)), count(request(bytes.toString("base64"))));
  const { content } = fit(request(bytes), { budget: 9000, passages: ["A cat."] }).request.messages[0];
  assert.match(JSON.stringify(content), /A cat/);
  assert.equal(content.find((part) => part.image).image.source.bytes, bytes);
});

test("an image that is given twice stays binary in both places", () => {
  const gif = readFileSync(new URL("../../../crates/snugfit/tests/media/files/black.gif", import.meta.url));
  const images = [gif, Buffer.concat([gif, gif]), gif];
  const options = { model: "llava", format: "ollama", budget: 90_000, passages: ["A cat."] };
  assert.deepEqual(fit([{ role: "user", content: "What?", images }], options).request[0].images, images);
});

test("other fields are shared when a lone input is edited", () => {
  const request = { model: "gpt-4o", input: "What is it?", metadata: { a: "b" } };
  const fitted = fit(request, { budget: 8000, passages: ["It is a dot."] }).request;
  assert.match(fitted.input, /It is a dot/);
  assert.equal(fitted.metadata, request.metadata);
});

test("half a surrogate pair survives", () => {
  const messages = [{ role: "user", content: "🙂".slice(0, 1) }];
  assert.match(fit(messages, { budget: 500, passages: ["x"] }).request[0].content, /[\ud83d]$/);
});

test("options are in camel case, and models' names are left alone", () => {
  const messages = [{ role: "user", content: "word ".repeat(3000) }];
  const options = { model: "MyModel", models: { MyModel: { like: "gpt-4o", inputCap: 1000 } } };
  assert.throws(() => fit(messages, options), ContextOverflow);
  assert.equal(
    fit(messages, { ...options, cutUserInput: true }).report.changes[0].kind,
    "shorten_user_input",
  );
});

test("reports and refusals print readably", () => {
  const { report } = fit(chat(30), { model: "gpt-4o", budget: 1000 });
  assert.match(`${report}`, /^Fitted: [\d,]+ tokens down to/);
  assert.equal(inspect(report), String(report));
  assert.match(String(count(chat(1))), /^\d+ tokens/);
  assert.throws(
    () => fit(chat(30), { budget: 100, strict: true }),
    /^ContextOverflow: Does not fit.*`strict`/s,
  );
});

test("bad input is refused with its place", () => {
  const cycle = {};
  cycle.messages = [cycle];
  const refusals = [
    ...[NaN, Infinity, -1, 1.5, "100"].map((budget) => [() => fit(chat(1), { budget }), /^budget: /]),
    ...[undefined, null, 7, "{", Buffer.of(255), cycle, [1n]].map((body) => [
      () => fit(body, { budget: 9 }),
      /./,
    ]),
    [() => fit("[".repeat(100_000) + "]".repeat(100_000), { budget: 9 }), /nest/],
    [() => fit(chat(1), 32_000), /object of options/],
    [() => fit(chat(1), { budjet: 1 }), /^budjet: unknown option/],
    [() => fit(chat(1), { onreport() {} }), /^onreport: unknown option/],
    [() => fit(chat(1), { store: "file" }), /^store: /],
    [() => fit(chat(1)), /window|budget/],
    [() => window(chat(1), -1), /^keep: /],
    [() => truncateContext(chat(1), NaN), /^maxTokens: /],
    [() => new Tokenizer("{}"), /^tokenizer: /],
  ];
  for (const [call, message] of refusals)
    assert.throws(call, { name: "InvalidInput", message }, String(call));
});

test("the plain windows return the caller's messages", () => {
  const sizes = [10, 20, 30, 25, 15];
  const roles = ["system", "user", "assistant", "user", "assistant"];
  const messages = sizes.map((size, index) => ({ role: roles[index], content: "", token_count: size }));
  const positions = (kept) => kept.map((message) => messages.indexOf(message));
  assert.deepEqual(positions(truncateContext(messages, 60)), [0, 3, 4]);
  assert.deepEqual(positions(truncateContext(messages, 5)), []);
  assert.deepEqual(positions(window(messages, 1)), [0, 4]);
  assert.deepEqual(window([], 1), []);
});

test("diagnose reads text and parsed bodies", () => {
  const body = { error: { message: "prompt is too long: 210000 tokens > 200000 maximum" } };
  for (const form of [body, JSON.stringify(body), new Error(body.error.message)]) {
    assert.equal(String(diagnose(form, 400)), "An overflow, of 210,000 tokens, with a limit of 200,000");
  }
  assert.equal(diagnose("Too many tokens per minute", 429).cause, "rate_limit");
});
