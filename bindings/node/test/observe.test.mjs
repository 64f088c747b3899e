import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { trace } from "@opentelemetry/api";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { ContextOverflow, createFetch, fit, InvalidInput, onReport, Stats } from "snugfit";

import { provider } from "./provider.mjs";
import { chat } from "./requests.mjs";

new NodeTracerProvider().register();

const request = { model: "gpt-4o", messages: chat(30) };

async function attributesOf(work) {
  return trace.getTracer("test").startActiveSpan("call", async (span) => {
    await work();
    span.end();
    return span.attributes;
  });
}

test("a listener hears of every call, refusals included, until it is removed", () => {
  const stats = new Stats();
  const stop = onReport(stats.record);
  const { demand } = fit(request, { budget: 10_000 }).report;
  fit(request, { budget: 10_000 });
  assert.throws(() => fit(request, { budget: 1000, strict: true }), ContextOverflow);
  stop();
  fit(request, { budget: 1000 });
  const summary = stats.summary();
  assert.deepEqual(summary.statuses, { unchanged: 2, overflow: 1 });
  assert(Math.abs(summary.demand.p50 / demand - 1) < 0.01 && summary.demand.max > 2);
  assert.match(String(summary), /gpt-4o/);
  assert.throws(() => stats.record({}), InvalidInput);
});

test("a listener that fails gives a warning, and the call goes on", async () => {
  for (const onReport of [() => assert.fail("disk full"), async () => assert.fail("disk full")]) {
    const warned = once(process, "warning");
    assert.equal(fit(request, { budget: 1000, onReport }).report.status, "fitted");
    assert.match((await warned)[0].message, /disk full/);
  }
});

test("the active span gets the report", async () => {
  const attributes = await attributesOf(() => fit(request, { budget: 1000 }));
  const { report } = fit(request, { budget: 1000 });
  assert.equal(attributes["snugfit.demand"], report.requested / 1000);
  assert.equal(attributes["snugfit.blocks.history.after"], report.blocks.history.after);
  assert.deepEqual(attributes["snugfit.changes"], ["drop_history"]);
});

test("a span that ends before its stream still has what was sent", async (t) => {
  const { url, calls } = await provider(t);
  const call = (stream) => () =>
    createFetch({ budget: 1000 })(`${url}/chat/completions`, {
      method: "POST",
      body: JSON.stringify({ ...request, stream }),
    });
  assert.equal((await attributesOf(call(false)))["snugfit.used"], calls[0].tokens);
  assert.equal((await attributesOf(call(true)))["snugfit.status"], "fitted");
});
