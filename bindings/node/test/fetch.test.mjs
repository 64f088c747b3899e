import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";

import { createFetch, fit, RejectedInput, Summarizer } from "snugfit";

import { provider, sendJson } from "./provider.mjs";
import { chat, swamped } from "./requests.mjs";

const PATH = "/v1/chat/completions";
const post = (fields, init) => ({
  method: "POST",
  body: JSON.stringify({ model: "gpt-4o", messages: chat(60), ...fields }),
  ...init,
});

/** A server whose window is smaller than the catalogue says. */
const smallWindow = (status) => (call, response) => {
  if (call.tokens <= 4096) return false;
  const message = `This model's maximum context length is 4096 tokens. However, your messages resulted in ${call.tokens} tokens.`;
  const headers = { "content-type": "application/json", "content-encoding": "gzip" };
  response
    .writeHead(status, headers)
    .end(gzipSync(JSON.stringify({ error: { message, code: "context_length_exceeded" } })));
  return true;
};

describe("createFetch", { timeout: 120_000 }, () => {
  test("a request that fits keeps its bytes and headers, and its reply too", async (t) => {
    const { url, calls } = await provider(t);
    const body =
      '{ "model": "gpt-4o",  "seed": 12345678901234567890, "messages": [{"role":"user","content":"é"}] }';
    const response = await createFetch()(url + PATH, { method: "post", body, headers: { "x-mine": "1" } });
    assert.deepEqual([calls[0].body, calls[0].headers["x-mine"]], [body, "1"]);
    assert.deepEqual([response.url, response.headers.get("x-request-id")], [url + PATH, "7"]);
  });

  test("other calls, and bodies that it cannot read, pass untouched", async (t) => {
    const { url, calls } = await provider(t);
    const fetch = createFetch({ budget: 100 });
    await fetch(`${url}/v1/embeddings`, post());
    await fetch(url + PATH);
    await fetch(url + PATH, { method: "POST", body: "{ torn" });
    assert.deepEqual(
      calls.map((call) => call.body),
      [post().body, "", "{ torn"],
    );
  });

  test("a fatal finding is refused unsent, as `fit` refuses it", async (t) => {
    const { url, calls } = await provider(t);
    const [request, options] = [swamped(), { failOn: ["incomplete_input"] }];
    request.messages[2].content = '{"data": [{"id": 1}], "has_more": true}';
    const response = await createFetch(options)(url + PATH, post(request));
    assert.deepEqual([response.status, calls.length], [400, 0]);
    assert.match(await response.text(), /has_more/);
    assert.throws(() => fit(request, options), RejectedInput);
  });

  test("every kind of input and body is fitted", async (t) => {
    const { url, calls } = await provider(t);
    const [fetch, bytes] = [createFetch({ budget: 1000 }), Buffer.from(post().body)];
    await fetch(new Request(url + PATH, post({}, { headers: { "content-length": bytes.length } })));
    await fetch(new URL(url + PATH), post({}, { body: bytes }));
    await fetch(url + PATH, post({}, { body: new Blob([bytes]).stream(), duplex: "half" }));
    assert.deepEqual(
      calls.map((call) => call.tokens <= 1000),
      [true, true, true],
    );
  });

  for (const status of [400, 200]) {
    test(`an overflow with status ${status} is retried, and remembered for that key`, async (t) => {
      const [{ url, calls }, reports] = [await provider(t, smallWindow(status)), []];
      const fetch = createFetch({ onReport: (report) => reports.push(report) });
      for (const authorization of ["a", "a", "b"]) {
        assert(
          "choices" in (await (await fetch(url + PATH, post({}, { headers: { authorization } }))).json()),
        );
      }
      assert.deepEqual([calls.length, reports.map((report) => report.retries)], [5, [1, undefined, 1]]);
    });
  }

  test("a rate limit is delivered as it came", async (t) => {
    const body = { error: { message: "Rate limit reached: tokens per minute" } };
    const { url, calls } = await provider(
      t,
      (_, response) => !sendJson(response, 429, body, { "retry-after": "3" }),
    );
    const response = await createFetch()(url + PATH, post());
    assert.deepEqual(
      [response.status, response.headers.get("retry-after"), await response.json()],
      [429, "3", body],
    );
    assert.equal(calls.length, 1);
  });

  test("an observed or signed request is never edited", async (t) => {
    const { url, calls } = await provider(t);
    await createFetch({ budget: 1000, observe: true })(url + PATH, post());
    const headers = { authorization: "AWS4-HMAC-SHA256 Credential=a, Signature=b" };
    const signed = await createFetch({ budget: 1000 })(url + PATH, post({}, { headers }));
    assert.deepEqual([signed.status, calls.map((call) => call.body)], [400, [post().body]]);
  });

  test("summaries are awaited", async (t) => {
    const { url, calls } = await provider(t);
    const summarizer = new Summarizer({ model: "gpt-4o-mini", summarize: async () => "All rows pass." });
    await createFetch({ budget: 2000, summarizer })(url + PATH, post());
    assert.match(calls[0].body, /All rows pass/);
  });

  test("an abort is honoured before sending, during an upload and while waiting", async (t) => {
    const [waiting, uploading, reason] = [new AbortController(), new AbortController(), new Error("enough")];
    const { url, calls } = await provider(t, () => !waiting.abort(reason));
    const fetch = createFetch({ budget: 1000 });
    await assert.rejects(fetch(url + PATH, post({}, { signal: AbortSignal.abort(reason) })), reason);
    const upload = fetch(url + PATH, post({}, { body: new ReadableStream(), signal: uploading.signal }));
    uploading.abort(reason);
    await assert.rejects(upload, reason);
    assert.equal(calls.length, 0);
    await assert.rejects(fetch(new Request(url + PATH, post({}, { signal: waiting.signal }))), reason);
    await calls[0].closed;
  });

  test("cancelling a stream closes the connection, and reports once", async (t) => {
    const [{ url, calls }, onReport] = [await provider(t), t.mock.fn()];
    const response = await createFetch({ onReport })(url + PATH, post({ stream: true }));
    await response.body.cancel();
    await calls[0].closed;
    assert.equal(onReport.mock.callCount(), 1);
  });

  test("it can stand in for the global fetch", async (t) => {
    const { url, calls } = await provider(t);
    t.mock.method(globalThis, "fetch", createFetch({ budget: 1000 }));
    await fetch(url + PATH, post());
    assert(calls[0].tokens <= 1000);
  });
});
