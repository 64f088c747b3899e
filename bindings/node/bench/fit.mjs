// A fit from Node, objects in and out, beside prompt-tsx. See docs/performance.md.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { clearCache, count, fit } from "snugfit";

import { COUNTERS, memo, render } from "./prompt-tsx.mjs";

const SIZES = { "4k": 4_000, "128k": 128_000 };
const SAMPLES = 21;

const generate = ["run", "--quiet", "--example", "node_bench_input"];
const { start, turns } = JSON.parse(execFileSync("cargo", generate, { maxBuffer: Infinity }));

/** Milliseconds, elapsed and of CPU on all threads. */
async function time(work) {
  const [cpu, clock] = [process.cpuUsage(), performance.now()];
  await work();
  const { user, system } = process.cpuUsage(cpu);
  return { elapsed: performance.now() - clock, cpu: (user + system) / 1000 };
}

const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];

/** Samples each in turn. The first three rounds warm the JIT and load the vocabularies. */
async function compare(contenders, prepare) {
  const samples = contenders.map(() => []);
  for (let round = 0; round < SAMPLES + 3; round++) {
    const request = prepare(round);
    for (const [index, contender] of contenders.entries()) {
      // Or one contender would pay for collecting another's garbage.
      globalThis.gc();
      samples[index].push(await time(() => contender(request)));
    }
  }
  return samples.map((times) => times.slice(3));
}

function print(label, samples, measure) {
  const [own, ...peers] = samples.map((times) => median(times.map((each) => each[measure])));
  const cells = peers.map((peer) => `${peer.toFixed(1)} (${(peer / own).toFixed(1)}×)`);
  console.log(`| ${label} | ${own.toFixed(2)} | ${cells.join(" | ")} |`);
}

console.log(`| Tokens | Call | snugfit | ${Object.keys(COUNTERS).join(" | ")} |`);
console.log("|---|---|---|---|---|---|");
for (const [name, tokens] of Object.entries(SIZES)) {
  const history = { model: "gpt-4o", messages: [...start.messages] };
  let used = 0;
  while (count(history).tokens < tokens) history.messages.push(...turns[used++]);
  const budget = count(history).tokens >> 1;
  const peer = async ({ messages }, counter) => {
    const rendered = await render(messages, budget, counter);
    assert(rendered.tokenCount <= budget && rendered.messages.length > 1);
  };
  const contenders = [
    (request) => assert.equal(fit(request, { budget }).report.status, "fitted"),
    ...Object.values(COUNTERS).map((counter) => (request) => peer(request, counter)),
  ];
  const first = await compare(contenders, () => {
    clearCache();
    memo.clear();
    return history;
  });
  const next = await compare(contenders, (round) => ({
    ...history,
    messages: [...history.messages, ...turns[used + round]],
  }));
  print(`${name} | First`, first, "elapsed");
  print(`${name} | Its CPU time`, first, "cpu");
  print(`${name} | Next turn`, next, "elapsed");
}
