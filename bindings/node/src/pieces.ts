/** Writes plain data as JSON in pieces, and remembers each long message's, so that a next turn writes little. */

/** A shorter message takes less to write again than to keep apart. */
const LONG_CHARACTERS = 256;
/** No real message has as many values. It ends the walk of one that contains itself. */
const MOST_VALUES = 100_000;

export type Piece = string | Uint8Array;

/** All that some JSON depends on, and once it is written, that JSON after a comma. */
interface Snapshot {
  values: unknown[];
  isLong: boolean;
  json?: Uint8Array;
}

/** Each entry refers to nothing outside its message, and is freed with it. */
let known = new WeakMap<object, Snapshot>();

export function forgetPieces(): void {
  known = new WeakMap();
}

/** Together they are what `JSON.stringify` gives. There are none unless `body` is all plain data. */
export function piecesOf(body: unknown): Iterable<Piece> | undefined {
  if (!isPlain(body)) return undefined;
  const fields: [string, unknown][] = Array.isArray(body) ? [["", body]] : Object.entries(body);
  // Every message is looked at, so that none keeps a snapshot of what it no longer holds.
  const arePlain = fields.map(([, value]) => (isList(value) ? value.map(review) : [!!snapshotOf(value)]));
  if (arePlain.some((each) => each.includes(false))) return undefined;
  return Array.isArray(body) ? list(body) : enclosed("{", members(fields), "}");
}

/** Brings what is known of an element up to date, and says whether it is plain. */
function review(element: unknown): boolean {
  const [now, before] = [snapshotOf(element), known.get(element as object)];
  if (now && before && isSame(now.values, before.values)) return true;
  if (now?.isLong && isPlain(element)) known.set(element, now);
  else if (before) known.delete(element as object);
  return now !== undefined;
}

function isSame(values: unknown[], others: unknown[]): boolean {
  return values.length === others.length && values.every((value, at) => value === others[at]);
}

function* members(fields: [string, unknown][]): Generator<Piece> {
  for (const [name, value] of fields) {
    if (isList(value)) {
      yield `,${JSON.stringify(name)}:`;
      yield* list(value);
    } else {
      yield* afterComma({ [name]: value });
    }
  }
}

function list(all: unknown[]): Iterable<Piece> {
  return enclosed("[", elements(all), "]");
}

function* elements(all: unknown[]): Generator<Piece> {
  let start = 0;
  for (let at = 0; at < all.length; at++) {
    const snapshot = known.get(all[at] as object);
    if (!snapshot) continue;
    if (start < at) yield* afterComma(all.slice(start, at));
    yield (snapshot.json ??= Buffer.from(`,${JSON.stringify(all[at])}`));
    start = at + 1;
  }
  yield* afterComma(all.slice(start));
}

/** A comma and the contents of an array or object, unless it has none. */
function afterComma(container: object): string[] {
  const contents = JSON.stringify(container).slice(1, -1);
  return contents ? [`,${contents}`] : [];
}

/** Puts `contents` in brackets, less the comma that they start with. */
function* enclosed(open: string, contents: Generator<Piece>, close: string): Generator<Piece> {
  yield open;
  const first = contents.next();
  if (!first.done) yield typeof first.value === "string" ? first.value.slice(1) : first.value.subarray(1);
  yield* contents;
  yield close;
}

/** There is none if the JSON of `root` could change while its members stay the same. */
function snapshotOf(root: unknown): Snapshot | undefined {
  const values = [root];
  let characters = 0;
  for (const value of values) {
    if (typeof value === "string") characters += value.length;
    if (Object(value) !== value) continue;
    if (!isPlain(value)) return undefined;
    const keys = Array.isArray(value) ? undefined : Object.keys(value);
    const { length } = keys ?? (value as unknown[]);
    if (values.push(length) + length > MOST_VALUES) return undefined;
    if (keys) for (const key of keys) values.push(key, (value as Record<string, unknown>)[key]);
    else for (let at = 0; at < length; at++) values.push((value as unknown[])[at]);
  }
  return { values, isLong: characters >= LONG_CHARACTERS };
}

function isList(value: unknown): value is unknown[] {
  return Array.isArray(value) && isPlain(value);
}

/** Whether it is an array or an object of no class, whose JSON is made of its members alone. */
function isPlain(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  const isBare = prototype === Object.prototype || prototype === Array.prototype || prototype === null;
  return isBare && (value as { toJSON?: unknown }).toJSON === undefined;
}
