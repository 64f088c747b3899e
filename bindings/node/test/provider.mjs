// A provider on the loopback interface, which speaks three APIs.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import { count } from "snugfit";

/** Each API's whole reply, and its stream in two halves. Both say "Hello". */
const APIS = {
  completions(used) {
    const usage = { prompt_tokens: used, completion_tokens: 2, total_tokens: used + 2 };
    const reply = (choice, usage) => ({
      id: "c",
      created: 1,
      model: "m",
      choices: [{ index: 0, ...choice }],
      usage,
    });
    return [
      reply({ message: { role: "assistant", content: "Hello" }, finish_reason: "stop" }, usage),
      [reply({ delta: { role: "assistant", content: "Hel" } })],
      [reply({ delta: { content: "lo" }, finish_reason: "stop" }, usage)],
    ];
  },
  responses(used) {
    const content = [{ type: "output_text", text: "Hello", annotations: [] }];
    const item = { type: "message", id: "i", role: "assistant", content };
    const head = { id: "r", object: "response", created_at: 1, model: "m" };
    const response = { ...head, output: [item], usage: { input_tokens: used, output_tokens: 2 } };
    const delta = (delta) => ({ type: "response.output_text.delta", item_id: "i", output_index: 0, delta });
    return [
      response,
      [
        { type: "response.created", response: head },
        { type: "response.output_item.added", output_index: 0, item },
        delta("Hel"),
      ],
      [
        delta("lo"),
        { type: "response.output_item.done", output_index: 0, item },
        { type: "response.completed", response },
      ],
    ];
  },
  messages(used) {
    const usage = { input_tokens: used, output_tokens: 2 };
    const message = { id: "a", type: "message", role: "assistant", model: "m", content: [], usage };
    const delta = (text) => ({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } });
    return [
      { ...message, content: [{ type: "text", text: "Hello" }], stop_reason: "end_turn" },
      [
        { type: "message_start", message },
        { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
        delta("Hel"),
      ],
      [
        delta("lo"),
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: "end_turn" }, usage },
        { type: "message_stop" },
      ],
    ];
  },
};

const events = (list) =>
  list.map((data) => `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`).join("");

export function sendJson(response, status, body, headers) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

/**
 * A stream stops halfway until `resume` is called, so a client that buffers it hangs.
 * `intercept` may answer a call itself, and then returns true.
 */
export async function provider(t, intercept = () => false) {
  const calls = [];
  let resume;
  const resumed = new Promise((resolve) => (resume = resolve));
  const server = createServer(async (request, response) => {
    const api = APIS[request.url.split("?")[0].split("/").at(-1)];
    const call = { headers: request.headers, body: await text(request), closed: once(response, "close") };
    calls.push(call);
    if (!api || !call.body.endsWith("}")) return sendJson(response, 404, {});
    call.tokens = count(call.body).tokens;
    if (intercept(call, response)) return;
    const [whole, start, end] = api(call.tokens);
    if (!JSON.parse(call.body).stream) return sendJson(response, 200, whole, { "x-request-id": "7" });
    response.writeHead(200, { "content-type": "text/event-stream" }).write(events(start));
    await resumed;
    response.end(events(end));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, calls, resume };
}
