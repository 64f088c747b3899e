import assert from "node:assert/strict";
import { test } from "node:test";

import { fit, fitAsync, Summarizer } from "snugfit";

import { chat } from "./requests.mjs";

const never = () => new Promise(() => {});
const using = (summarize, more) => ({
  model: "gpt-4o",
  budget: 2000,
  summarizer: new Summarizer({ model: "gpt-4o-mini", summarize, ...more }),
});

test("a plain or async summariser is asked once for each summary", async (t) => {
  for (const summarize of [t.mock.fn(() => "All rows pass."), t.mock.fn(async () => "All rows pass.")]) {
    const options = using(summarize);
    const first = await fitAsync(chat(30), options);
    assert.match(first.request[0].content, /> All rows pass\./);
    assert.match(summarize.mock.calls[0].arguments[0].text, /Row 0 is in good order/);
    const calls = summarize.mock.callCount();
    assert.deepEqual(await fitAsync(chat(30), options), first);
    assert.equal(summarize.mock.callCount(), calls);
  }
});

test("a failed summary is a finding that does not quote the error", async () => {
  const failures = [
    [() => Promise.reject(new RangeError("key sk-secret")), /threw RangeError/],
    [never, /timed out/],
    [() => null, /empty/],
    [() => ({ text: "Fine." }), /string/],
  ];
  for (const [summarize, why] of failures) {
    const { report } = await fitAsync(chat(30), using(summarize, { timeoutMs: 20 }));
    assert.equal(report.findings[0].kind, "summary_failed");
    assert.match(report.findings[0].why, why);
    assert.doesNotMatch(JSON.stringify(report), /secret/);
  }
});

test("an abort ends the wait, and reaches the summariser", async (t) => {
  const [controller, reason, summarize] = [new AbortController(), new Error("enough"), t.mock.fn(never)];
  const fitting = fitAsync(chat(30), { ...using(summarize), signal: controller.signal });
  controller.abort(reason);
  await assert.rejects(fitting, reason);
  assert.equal(summarize.mock.calls[0].arguments[0].signal.reason, reason);
});

test("the history may change while a summary is being written", async () => {
  const messages = chat(30);
  const fitting = fitAsync(
    messages,
    using(async () => "Fine."),
  );
  messages.length = 0;
  assert.deepEqual((await fitting).request.slice(-2), chat(30).slice(-2));
});

test("a summariser that cannot be used is refused", () => {
  assert.throws(() => fit(chat(1), using(never)), /use `fitAsync`/);
  assert.throws(() => new Summarizer({ model: "mine", summarize: never }), /window: /);
});
