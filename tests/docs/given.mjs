// What the manual's JavaScript examples take from the reader's own program.

import { readFileSync } from "node:fs";

Object.assign(globalThis, {
  request: JSON.parse(readFileSync(`${process.env.HOME}/request.json`, "utf8")),
  database: { search: (query) => Array.from({ length: 2_000 }, (_, id) => ({ id, query })) },
  searchDefinition: { type: "function", function: { name: "search" } },
  call: { function: { arguments: '{"handle": "out_00000000000000000000"}' } },
});
