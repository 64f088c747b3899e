/** Remembers a list's JSON in runs of elements, so that a next turn writes only what is new. */

/** Shorter runs cost more to look up and join. Longer ones are more to write again when one grows. */
const RUN_CHARACTERS = 16_384;
/** About what a key, a short value and their punctuation add for each value. */
const CHARACTERS_PER_VALUE = 8;
/** No real message has as many values. It ends the walk of one that contains itself. */
const MOST_VALUES = 100_000;

/** By a run's last element, so that it is freed with the conversation. */
let written = new WeakMap<object, { values: unknown[]; json: Uint8Array }>();

export function forgetRuns(): void {
  written = new WeakMap();
}

/**
 * Each run of `list` as JSON without brackets, which is reused only if nothing in it has changed, at any depth.
 * A run that holds more than plain data is given as its elements.
 */
export function* runsOf(list: unknown[]): Generator<Uint8Array | unknown[]> {
  for (let start = 0, end = 0; start < list.length; start = end) {
    const values: unknown[] = [];
    let characters = 0;
    while (end < list.length && characters < RUN_CHARACTERS) characters += collect(list[end++], values);
    const elements = list.slice(start, end);
    yield characters === Infinity ? elements : remembered(elements, values);
  }
}

function remembered(elements: unknown[], values: unknown[]): Uint8Array {
  const last = elements.at(-1) as object;
  const known = written.get(last);
  if (known?.values.length === values.length && known.values.every((value, at) => value === values[at])) {
    return known.json;
  }
  // Or a list that grows or slides would leave a run on every element.
  for (const element of elements) written.delete(element as object);
  const json = Buffer.from(JSON.stringify(elements)).subarray(1, -1);
  if (isObject(last)) written.set(last, { values, json });
  return json;
}

/**
 * Adds to `values` all that the JSON of `root` depends on, and estimates that JSON's length. It gives
 * `Infinity` if the JSON can change while those values stay the same.
 */
function collect(root: unknown, values: unknown[]): number {
  let characters = 0;
  for (let at = values.push(root) - 1; at < values.length; at++) {
    const value = values[at];
    characters += CHARACTERS_PER_VALUE + (typeof value === "string" ? value.length : 0);
    if (!isObject(value)) continue;
    if (!isPlain(value)) return Infinity;
    const keys = Array.isArray(value) ? undefined : Object.keys(value);
    const { length } = keys ?? (value as unknown[]);
    if (values.push(length) + length > MOST_VALUES) return Infinity;
    if (keys) for (const key of keys) values.push(key, (value as Record<string, unknown>)[key]);
    else for (const element of value as unknown[]) values.push(element);
  }
  return characters;
}

function isObject(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

/** Whether it is an array or an object whose JSON is made from its own members. */
export function isPlain(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  return !("toJSON" in value) && !ArrayBuffer.isView(value);
}
