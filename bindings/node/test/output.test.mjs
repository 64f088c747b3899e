import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { cap, capTool, createFetch, fit, readMore, readMoreTool, Store } from "snugfit";

import { log, swamped, temporaryDirectory } from "./requests.mjs";

const handleIn = (text) => text.match(/out_\w+/)?.[0];

/** The tool result that each way of fitting leaves. */
const fitters = [
  (request, options) => fit(request, options).request.messages[2].content,
  async (request, options) => {
    const echo = createFetch({ ...options, fetch: async (_, { body }) => new Response(body) });
    const init = { method: "POST", body: JSON.stringify(request) };
    return (await (await echo("http://localhost/v1/chat/completions", init)).json()).messages[2].content;
  },
];

test("what cap leaves out can be read back, by its tenant only", (t) => {
  const path = join(temporaryDirectory(t), "store.sqlite");
  const store = new Store({ path, tenant: "a" });
  const { output, report } = cap(log, { budget: 300, store });
  assert(report.after <= 300 && !output.includes("step 1500 "));
  const call = { handle: handleIn(output), search: "step 1500 " };
  assert.match(String(readMore(call, { store })), /step 1500 went well/);
  assert.deepEqual(readMore(JSON.stringify(call), { store }), readMore(call, { store }));
  assert(readMore(call, { store: new Store({ path, tenant: "b" }) }).is_error);
  assert(readMore("{", { store }).is_error);
});

test("a fit names handles in its store", async (t) => {
  for (const fitter of fitters) {
    const store = new Store({ path: join(temporaryDirectory(t), "store.sqlite") });
    const handle = handleIn(await fitter(swamped([readMoreTool("openai-chat")]), { budget: 2000, store }));
    assert.match(readMore({ handle, search: "step 1500 " }, { store }).content, /step 1500 went well/);
  }
});

test("a store that fails costs the handle, with a warning", async (t) => {
  const path = join(temporaryDirectory(t), "other.txt");
  writeFileSync(path, log);
  for (const fitter of [...fitters, (_, options) => cap(log, options).output]) {
    const warned = once(process, "warning");
    const text = await fitter(swamped([readMoreTool("openai-chat")]), {
      budget: 2000,
      store: new Store({ path }),
    });
    assert(text.includes("[snugfit:") && !handleIn(text));
    assert.match((await warned)[0].message, /other\.txt/);
  }
});

test("capTool keeps a function plain or async, and a small result as it is", async () => {
  const options = { budget: 300, store: null };
  const rows = (length) => Array.from({ length }, (_, id) => ({ id }));
  assert.deepEqual(capTool(rows, options)(2), rows(2));
  assert.equal(capTool(rows, options).name, "rows");
  assert.equal(capTool(() => {}, options)(), undefined);
  const capped = await capTool(async (length) => rows(length), options)(5000);
  assert.deepEqual(JSON.parse(capped)[0], { id: 0 });
  assert.match(capped, /\[snugfit:/);
  assert.match(capTool(() => Buffer.from(log), options)(), /^step 0 went well/);
  assert.throws(() => capTool(rows, { budget: 5 }), /budget: expected at least/);
  assert.throws(() => capTool(rows, { budjet: 500 }), /unknown field `budjet`/);
});
