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

/** A body as the core reads it. Binary values, as the AWS SDK takes for images, stand as base64. */
export class Encoded {
  readonly bytes: Uint8Array;
  private readonly binaries = new Map<unknown, { key: string; original: Uint8Array }>();

  constructor(body: unknown) {
    this.bytes = bytesOf(isSerialized(body) ? body : this.stringify(body));
  }

  /** Parses JSON that was made from this body, and puts its binary values back. */
  parse(json: string): unknown {
    if (this.binaries.size === 0) return JSON.parse(json);
    return JSON.parse(json, (key, value: unknown) => {
      const binary = this.binaries.get(value);
      return binary?.key === key ? binary.original : value;
    });
  }

  private stringify(body: unknown): string {
    const { binaries } = this;
    function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
      if (typeof value !== "object") return value;
      const original = this[key];
      if (!types.isUint8Array(original)) return value;
      const base64 = Buffer.from(original.buffer, original.byteOffset, original.length).toString("base64");
      binaries.set(base64, { key, original });
      return base64;
    }
    return stringify(body, replace);
  }
}

export function stringify(value: unknown, replace?: Parameters<typeof JSON.parse>[1]): string {
  try {
    // It gives undefined for undefined or a function, whatever its type says.
    return JSON.stringify(value, replace) || "null";
  } catch (cause) {
    throw new InvalidInput("shape", "", `cannot be written as JSON: ${(cause as Error).message}`, { cause });
  }
}

/** JSON would write NaN as null and leave out a function, which the core would take for "not given". */
export function argument(value: unknown): string {
  return stringify(value, (_, member: unknown) => {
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
