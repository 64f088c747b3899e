// The package as a release lays it out, outside the checkout and with nothing else installed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";

import * as imported from "snugfit";

import { temporaryDirectory } from "./requests.mjs";

const run = (cwd, command, ...parameters) => execFileSync(command, parameters, { cwd, encoding: "utf8" });

test("both module systems get the same objects", () => {
  const required = Object.entries(createRequire(import.meta.url)("snugfit"));
  assert(required.length > 10);
  for (const [name, value] of required) assert.equal(imported[name], value, name);
});

test("the README's example runs from a release's packages, in ESM and CommonJS", (t) => {
  const project = temporaryDirectory(t);
  run(".", process.execPath, "scripts/split.mjs", join(project, "node_modules"));
  assert(!readdirSync(join(project, "node_modules/snugfit")).some((file) => file.endsWith(".node")));

  const example = readFileSync("../../README.md", "utf8").match(/```js\n(.*?)```/s)[1];
  writeFileSync(join(project, "example.mjs"), example);
  writeFileSync(
    join(project, "example.cjs"),
    example.replace(/import (.*) from (.*);/, "const $1 = require($2);"),
  );
  for (const file of ["example.mjs", "example.cjs"])
    assert.match(run(project, process.execPath, file), /^Fitted: /);
});
