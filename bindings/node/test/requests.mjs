// Requests that the tests share.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A chat of about 100 tokens a turn, which OpenAI, Anthropic and the AI SDK all take. */
export function chat(turns) {
  const turn = (_, row) => [
    { role: "assistant", content: `Row ${row} is in good order. `.repeat(11) },
    { role: "user", content: "Next." },
  ];
  return [{ role: "user", content: "Check the rows." }, ...Array.from({ length: turns }, turn).flat()];
}

export const log = Array.from({ length: 3000 }, (_, step) => `step ${step} went well`).join("\n");

export function swamped(tools) {
  const call = { id: "a", type: "function", function: { name: "run", arguments: "{}" } };
  const messages = [
    { role: "user", content: "Run the tests." },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "a", content: log },
  ];
  return { model: "gpt-4o", tools, messages };
}

export function deepFreeze(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

export function temporaryDirectory(t) {
  const directory = mkdtempSync(join(tmpdir(), "snugfit-"));
  t.after(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}
