// For scripts/bench_interfaces.py. Each line is a list of requests and a budget, and is answered with their times.

import { createInterface } from "node:readline";

import { fit } from "snugfit";

for await (const line of createInterface({ input: process.stdin })) {
  const [requests, budget] = JSON.parse(line);
  const times = requests.map((request) => {
    const start = performance.now();
    fit(request, { budget });
    return performance.now() - start;
  });
  console.log(JSON.stringify(times));
}
