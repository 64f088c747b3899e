/** Options, which the core reads and checks. Only the spelling of their names differs here. */

import { checked, InvalidInput } from "./errors.js";
import { argument, bytesOf } from "./json.js";
import { addon, type Opaque, type Settings } from "./native.js";
import type { ReportListener } from "./observe.js";
import type { Format, Rung } from "./report.js";
import { Store } from "./store.js";
import { Summarizer } from "./summarizer.js";

/** Retrieved text. Higher scores are kept first. */
export interface Passage {
  text: string;
  score?: number;
  id?: string | number;
  source?: string;
}

/** Your own facts about a model. They win over the catalogue. */
export interface ModelFacts {
  /** A known model whose tokenizer and framing this one shares. */
  like?: string;
  window?: number;
  inputCap?: number;
  outputLimit?: number;
}

export interface CountOptions {
  /** The model to count for, in place of the one that the request names. */
  model?: string;
  models?: Record<string, ModelFacts>;
  /** The default is to recognise it from the request. */
  format?: Format;
  /** Counts text in place of the model's tokenizer. */
  tokenizer?: Tokenizer;
  /** Retrieved text to place ahead of the question. */
  passages?: readonly (string | Passage)[];
}

export interface FitOptions extends CountOptions {
  /** The most input tokens allowed. Without it, the budget follows from the window. */
  budget?: number;
  /** The model's context window, of which some is kept for the reply. */
  window?: number;
  maxBytes?: number;
  maxImages?: number;
  /** Cut nothing, and refuse a request that does not fit. */
  strict?: boolean;
  /** As a last resort, cut the middle of the latest user message. */
  cutUserInput?: boolean;
  /** Positions in the history, from 0, that stay as they are. */
  pin?: readonly number[];
  /** The last rung to try before refusing. */
  stopAfter?: Rung;
  resultShare?: number;
  historyShare?: number;
  quoteShare?: number;
  passageReserve?: number;
  /** Tools whose results never become stubs. */
  neverClear?: readonly string[];
  /** The kinds of finding, such as `incomplete_input`, on which the request is rejected. */
  failOn?: readonly string[];
  /** How many rows a tool's result should have, by the id of its call or else the tool's name. */
  expectedTotals?: Readonly<Record<string, number>>;
  /** Let a system message in mid-history go with its step. */
  dropReminders?: boolean;
  /** Keeps what is cut from tool results, if the request offers the `read_more` tool. */
  store?: Store;
  /** Called with the report, on a refusal too. */
  onReport?: ReportListener;
}

export interface SummaryOptions extends FitOptions {
  summarizer?: Summarizer;
  /** The slot for a summary. The default is a tenth of the budget, up to 2,000. */
  summaryTokens?: number;
}

/** A model's own `tokenizer.json`. Reading one takes a while, so keep it. */
export class Tokenizer {
  /** @internal */
  readonly native: Opaque<"Tokenizer">;

  /** Takes the file's contents. */
  constructor(json: string | Uint8Array) {
    this.native = checked(() => new addon.Tokenizer(bytesOf(json)));
  }
}

/** @internal */
export function settingsOf(options: SummaryOptions): Settings {
  const { tokenizer, summarizer, store, onReport, models, ...plain } = optionsObject(options);
  if (onReport && typeof onReport !== "function")
    throw new InvalidInput("option", "onReport", "expected a function");
  const facts = isRecord(models) ? mapEntries(models, (name, value) => [name, snakeCased(value)]) : models;
  const json = argument(snakeCased({ ...plain, models: facts }));
  const objects = [
    unwrap("tokenizer", tokenizer, Tokenizer),
    unwrap("summarizer", summarizer, Summarizer),
    unwrap("store", store, Store),
  ] as const;
  return checked(() => new addon.Settings(json, ...objects));
}

/** @internal Spreading `fit(request, 32000)` would lose the number without a word. */
export function optionsObject<T>(options: T): T {
  if (!isRecord(options))
    throw new InvalidInput("option", "", "expected an object of options, as in { budget: 32000 }");
  return options;
}

/** @internal */
export function unwrap<T>(
  name: string,
  value: unknown,
  kind: new (...parameters: never[]) => { native: T },
): T | undefined {
  if (value instanceof kind) return value.native;
  if (value === undefined || value === null) return undefined;
  throw new InvalidInput("option", name, `expected an instance of snugfit's ${kind.name}`);
}

function isRecord(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function snakeCased(value: unknown): unknown {
  if (!isRecord(value)) return value;
  return mapEntries(value, (name, member) => [name.replace(/[A-Z]/g, "_$&").toLowerCase(), member]);
}

function mapEntries(record: object, map: (name: string, value: unknown) => [string, unknown]): object {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => map(name, value)));
}
