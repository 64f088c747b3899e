/** A request as the bytes that the core reads. */

import { types } from "node:util";

import { bytesOf, isSerialized, writing } from "./json.js";
import { addon } from "./native.js";
import { isPlain, runsOf } from "./runs.js";

type Piece = string | Uint8Array;

/** Its bytes are those of `JSON.stringify`, but binary values, as the AWS SDK takes for images, stand as base64. */
export class Encoded {
  readonly bytes: Uint8Array;
  private readonly binaries = new Map<unknown, { key: string; original: Uint8Array }>();

  constructor(body: unknown) {
    this.bytes = isSerialized(body) ? bytesOf(body) : writing(() => joined(this.pieces(body)));
  }

  /** Parses JSON that was made from this body, and puts its binary values back. */
  parse(json: string): unknown {
    if (this.binaries.size === 0) return JSON.parse(json);
    return JSON.parse(json, (key, value: unknown) => {
      const binary = this.binaries.get(value);
      return binary?.key === key ? binary.original : value;
    });
  }

  private pieces(body: unknown): Iterable<Piece> {
    if (!isPlain(body)) return [this.inside([body])];
    return Array.isArray(body) ? this.list(body) : this.object(body);
  }

  private *object(fields: object): Generator<Piece> {
    let comma = "";
    yield "{";
    for (const [name, value] of Object.entries(fields) as [string, unknown][]) {
      if (Array.isArray(value) && isPlain(value)) {
        yield `${comma}${JSON.stringify(name)}:`;
        yield* this.list(value);
      } else {
        const member = this.inside({ [name]: value });
        if (!member) continue;
        yield comma + member;
      }
      comma = ",";
    }
    yield "}";
  }

  private *list(list: unknown[]): Generator<Piece> {
    let comma = "";
    yield "[";
    for (const run of runsOf(list)) {
      yield* [comma, Array.isArray(run) ? this.inside(run) : run];
      comma = ",";
    }
    yield "]";
  }

  /** The JSON of an array or object, without its brackets. */
  private inside(container: object): string {
    const { binaries } = this;
    function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
      if (typeof value !== "object") return value;
      const original = this[key];
      if (!types.isUint8Array(original)) return value;
      const base64 = Buffer.from(original.buffer, original.byteOffset, original.length).toString("base64");
      binaries.set(base64, { key, original });
      return base64;
    }
    return JSON.stringify(container, replace).slice(1, -1);
  }
}

/** Stops once it is over the limit, which the core then names: shared values can stand for any amount. */
function joined(pieces: Iterable<Piece>): Uint8Array {
  const parts = [];
  let length = 0;
  for (const piece of pieces) {
    const part = bytesOf(piece);
    parts.push(part);
    length += part.length;
    if (length > addon.MAX_BODY_BYTES) break;
  }
  return Buffer.concat(parts, length);
}
