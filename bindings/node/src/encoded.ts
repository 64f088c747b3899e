/** A request as the bytes that the core reads. */

import { types } from "node:util";

import { bytesOf, isSerialized, stringify, writing } from "./json.js";
import { addon } from "./native.js";
import { type Piece, piecesOf } from "./pieces.js";

/** Its bytes are those of `JSON.stringify`, but binary values, as the AWS SDK takes for images, stand as base64. */
export class Encoded {
  readonly bytes: Uint8Array;
  private readonly binaries = new Map<unknown, { keys: Set<string>; original: Uint8Array }>();

  constructor(body: unknown) {
    this.bytes = isSerialized(body) ? bytesOf(body) : this.write(body);
  }

  /** Parses JSON that was made from this body, and puts its binary values back. */
  parse(json: string): unknown {
    if (this.binaries.size === 0) return JSON.parse(json);
    return JSON.parse(json, (key, value: unknown) => {
      const binary = this.binaries.get(value);
      return binary?.keys.has(key) ? binary.original : value;
    });
  }

  private write(body: unknown): Uint8Array {
    const plain = writing(() => {
      const pieces = piecesOf(body);
      return pieces && joined(pieces);
    });
    return plain ?? bytesOf(this.stringify(body));
  }

  private stringify(body: unknown): string {
    const { binaries } = this;
    function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
      if (typeof value !== "object") return value;
      const original = this[key];
      if (!types.isUint8Array(original)) return value;
      const base64 = Buffer.from(original.buffer, original.byteOffset, original.length).toString("base64");
      binaries.getOrInsert(base64, { keys: new Set(), original }).keys.add(key);
      return base64;
    }
    return stringify(body, replace);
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
