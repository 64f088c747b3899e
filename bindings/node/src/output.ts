/** Capping one tool's output, and reading the rest back. */

import { checked, InvalidInput, warn } from "./errors.js";
import { argument, bytesOf, isSerialized, parsePrintable, stringify } from "./json.js";
import { addon } from "./native.js";
import { optionsObject, unwrap } from "./options.js";
import type { Finding, Format } from "./report.js";
import { Store } from "./store.js";

export interface ReadMoreOptions {
  /** The most tokens to show, markers included. The default is 10,000. */
  budget?: number;
  /** The default is a count with a margin for any model. */
  model?: string;
  /** The default is the user's own store. */
  store?: Store;
}

export interface CapOptions extends Omit<ReadMoreOptions, "store"> {
  /** The default is the user's own store. With `null` nothing is kept, and the marker names no handle. */
  store?: Store | null;
  /** The command or arguments that gave the output, to notice a result that stops at its limit. */
  call?: string;
  /** How many rows the output should have. */
  expectedTotal?: number;
}

export interface CapReport {
  capped: boolean;
  bytes: number;
  before?: number;
  after?: number;
  handle?: string;
  /** Signs that the output had been cut before it arrived. */
  findings: Finding[];
}

export interface Capped<T> {
  /** What to give the model: the output itself if it fits, and otherwise text. */
  output: T | string;
  report: CapReport;
}

/** The result of one call of `read_more`. Give the model `String(answer)`. */
export interface Answer {
  content: string;
  footer: string;
  /** The `offset` that continues this answer. */
  next: number | null;
  is_error: boolean;
  toString(): string;
}

let usersStore: Store | undefined;

function defaultStore(): Store {
  return (usersStore ??= new Store());
}

/** Brings a tool's output within a budget. A value other than text or bytes is measured as JSON. */
export function cap<T>(output: T, options: CapOptions = {}): Capped<T> {
  const { store = defaultStore(), ...plain } = optionsObject(options);
  const bytes = bytesOf(isSerialized(output) ? output : stringify(output));
  const json = checked(() => addon.cap(bytes, argument(plain), unwrap("store", store, Store)));
  const saved = JSON.parse(json) as Capped<null> & { storeError: string | null; lostBytes: number };
  if (saved.storeError) warn(`the rest of a tool's output was not kept: ${saved.storeError}`);
  if (saved.lostBytes) warn(`the last ${String(saved.lostBytes)} bytes of a tool's output were not kept`);
  return { output: saved.output ?? output, report: saved.report };
}

export type CappedResult<R> = R extends PromiseLike<infer T> ? Promise<T | string> : R | string;

/** Wraps a tool's function, plain or async, so that its result is capped. Its first argument is taken as the call. */
export function capTool<This, Arguments extends unknown[], R>(
  tool: (this: This, ...parameters: Arguments) => R,
  options: CapOptions & { onCap?: (report: CapReport) => void } = {},
): (this: This, ...parameters: Arguments) => CappedResult<R> {
  if (typeof tool !== "function") throw new InvalidInput("option", "tool", "expected a function");
  const { onCap, ...capOptions } = optionsObject(options);
  // Bad options fail here, before the tool has done anything.
  cap("", capOptions);
  function wrapper(this: This, ...parameters: Arguments): CappedResult<R> {
    const call = describe(parameters[0]);
    const finish = (value: unknown): unknown => {
      const { output, report } = cap(value, { call, ...capOptions });
      onCap?.(report);
      return output;
    };
    const result = tool.apply(this, parameters);
    return (isThenable(result) ? Promise.resolve(result).then(finish) : finish(result)) as CappedResult<R>;
  }
  return Object.defineProperties(wrapper, { name: { value: tool.name }, length: { value: tool.length } });
}

function describe(input: unknown): string | undefined {
  try {
    return typeof input === "string" ? input : JSON.stringify(input);
  } catch {
    // Such as a database connection. The call only serves as a hint.
    return undefined;
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === "function";
}

/** Answers a model's call of `read_more`, given its arguments as an object or as JSON. Its mistakes are answered in words. */
export function readMore(call: object | string, options: ReadMoreOptions = {}): Answer {
  const { store, ...plain } = optionsObject(options);
  const native = unwrap("store", store, Store) ?? defaultStore().native;
  const json = typeof call === "string" ? call : stringify(call);
  return parsePrintable(checked(() => addon.readMore(json, argument(plain), native))) as Answer;
}

/** The definition of `read_more`, as an entry for a request's list of tools. */
export function readMoreTool(format: Format): Record<string, unknown> {
  return JSON.parse(checked(() => addon.readMoreTool(format))) as Record<string, unknown>;
}
