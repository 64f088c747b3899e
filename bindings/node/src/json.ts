/** JavaScript values to JSON and back. */

import { inspect, types } from "node:util";

import { InvalidInput } from "./errors.js";

/** A request or a bare array of messages: as a value, as JSON text, or as that text's bytes. */
export type Body = object | string | Uint8Array;

export function isSerialized(body: unknown): body is string | Uint8Array {
  return typeof body === "string" || types.isUint8Array(body);
}

export function bytesOf(text: string | Uint8Array): Uint8Array {
  return typeof text === "string" ? Buffer.from(text) : text;
}

export function stringify(value: unknown, replace?: (key: string, value: unknown) => unknown): string {
  // It gives undefined for undefined or a function, whatever its type says.
  return writing(() => JSON.stringify(value, replace) || "null");
}

/** Refuses a value that `write` cannot turn into JSON. */
export function writing<T>(write: () => T): T {
  try {
    return write();
  } catch (cause) {
    throw new InvalidInput("shape", "", `cannot be written as JSON: ${(cause as Error).message}`, { cause });
  }
}

/** JSON would write NaN as null and leave out a function, which the core would take for "not given". */
export function argument(value: unknown): string {
  return stringify(value, (_, member) => {
    if (typeof member === "function") return "a function";
    return typeof member === "number" && !Number.isFinite(member) ? String(member) : member;
  });
}

/** Makes `String(value)` and `console.log(value)` give `text`, and leaves the value plain data. */
export function printable<T extends object>(value: T, text: string): T {
  const method = { value: () => text, configurable: true };
  return Object.defineProperties(value, { toString: method, [inspect.custom]: method });
}

/** Reads the addon's pair of a value and its readable form. */
export function parsePrintable(json: string): unknown {
  const [value, text] = JSON.parse(json) as [object, string];
  return printable(value, text);
}
