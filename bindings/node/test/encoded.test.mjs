import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

import { count, fit } from "snugfit";

import { Encoded } from "../dist/encoded.js";
import { chat } from "./requests.mjs";

const written = (body) => Buffer.from(new Encoded(body).bytes).toString();

/** Seeded whole numbers below a bound. */
function random(seed) {
  return (bound) => (seed = (seed * 48_271) % 2_147_483_647) % bound;
}

function anyValue(below, depth = 0) {
  const children = () => Array.from({ length: below(4) }, () => anyValue(below, depth + 1));
  const leaves = [null, undefined, true, below(9), NaN, "é\n\ud83d", "long ".repeat(below(300))];
  const makers = [
    ...leaves.map((leaf) => () => leaf),
    () => (below(20) ? "" : [new Date(below(1000)), count][below(2)]),
    children,
    () => ({ ...children() }),
  ];
  return depth < 3 && below(2) ? makers.at(-1 - below(2))() : makers[below(makers.length)]();
}

function mutate(below, holder) {
  const keys = Object.keys(holder);
  const key = keys[below(keys.length)] ?? 0;
  const child = holder[key];
  if (child instanceof Date) return child.setTime(below(1000));
  if (typeof child === "object" && child !== null && below(8)) return mutate(below, child);
  const changes = [
    () => (holder[key] = anyValue(below)),
    () => (holder[keys.length] = anyValue(below)),
    () => (Array.isArray(holder) ? holder.shift() : delete holder[key]),
  ];
  return changes[below(changes.length)]();
}

test("a request is written as JSON.stringify writes it, however it changes between calls", () => {
  for (let seed = 1; seed <= 60; seed++) {
    const below = random(seed);
    const messages = Array.from({ length: below(30) }, () => ({ content: anyValue(below) }));
    const body = seed % 2 ? messages : { first: anyValue(below), messages, last: anyValue(below) };
    for (let round = 0; round < 40; round++) {
      assert.equal(written(body), JSON.stringify(body), `seed ${seed}, round ${round}`);
      mutate(below, body);
    }
  }
});

test("objects with JSON of their own are written as JSON.stringify writes them", () => {
  let version = 0;
  class Spread extends Array {
    constructor(items) {
      super(...items);
    }
  }
  const content = "long ".repeat(100);
  const proxy = new Proxy({ content }, { get: (own, key) => (key === "toJSON" ? () => version : own[key]) });
  const named = { toJSON: (key) => key };
  for (; version < 2; version++) {
    for (const body of [[proxy], new Spread([{ content }, {}]), named, [{ content }, named], Object("a")]) {
      assert.equal(written(body), JSON.stringify(body));
    }
  }
});

test("what the caller drops is freed, though the messages around it live on", async () => {
  setFlagsFromString("--expose-gc");
  const long = () => ({ role: "user", content: [{ type: "text", text: "long ".repeat(100) }] });
  const messages = [long(), long(), long()];
  const dropped = [messages[0], messages[2].content].map((value) => new WeakRef(value));
  count(messages);
  messages.shift();
  messages[1].content = "Removed.";
  count([{ role: "user", content: "Now.", at: new Date(0) }, ...messages]);
  await setImmediate();
  runInNewContext("gc")();
  assert.deepEqual(
    dropped.map((value) => value.deref()),
    [undefined, undefined],
  );
  assert.equal(messages.length, 2);
});

test("a message that is edited in place is counted anew", () => {
  const messages = [...chat(200), { role: "user", content: [{ type: "text", text: "Stop." }] }];
  messages.at(-1).content.unshift({ type: "text", text: "long ".repeat(100) });
  const before = count(messages, { model: "gpt-4o" }).tokens;
  messages[2].content = "Next row.";
  messages.at(-1).content[1].text = "Stop right now.";
  assert.equal(count(messages, { model: "gpt-4o" }).tokens, before + 3);
});

test("shared text that stands for a terabyte is refused at the limit", () => {
  const content = "x".repeat(10_000_000);
  const messages = Array.from({ length: 100_000 }, () => ({ role: "user", content }));
  assert.throws(() => fit(messages, { budget: 9 }), { name: "InvalidInput", kind: "limit" });
});
