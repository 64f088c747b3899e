/** Loads the addon, and declares what `native/` exports. Structured values cross as JSON. */

import { existsSync } from "node:fs";
import { join } from "node:path";

import { platformName } from "./platform.js";

export type Verdict = "hold" | "deliver" | "retry";

/** An object that only the addon can look into. */
export interface Opaque<Name> {
  readonly opaque?: Name;
}

export interface NativeReport {
  json: string;
  text: string;
  attributes: string;
}

/** The outcome of one poll. */
export interface Step {
  summary?: { key: string; instructions: string; text: string; maxTokens: number };
  report?: NativeReport;
  /** Set on a refusal. */
  breakdown?: string;
  isRejected?: boolean;
  /** The body to send, where it differs from the caller's. */
  body?: string;
  /** The only field of `body` that differs, where that is known. */
  field?: string;
  /** The fitted history: as JSON, the position of each unchanged message and the whole of any other. */
  history?: { field?: string; entries: string };
  warning?: string;
  beta?: string;
  reply?: { status: number; headers: [string, string][]; body: string };
}

export interface Pollable {
  poll(body: Uint8Array): Step;
  handleSummary(text: string, isFailure: boolean): void;
}

export interface Exchange extends Pollable {
  handleStatus(status: number): Verdict;
  handleChunk(chunk: Uint8Array): Verdict;
  handleEnd(): Verdict;
  report(): NativeReport | null;
}

export interface Call {
  origin: string;
  path: string;
  credential: string;
  isSigned: boolean;
  observe: boolean;
}

export type Settings = Opaque<"Settings">;

interface Addon {
  MAX_BODY_BYTES: number;
  Tokenizer: new (bytes: Uint8Array) => Opaque<"Tokenizer">;
  Summarizer: new (model: string, window: string) => Opaque<"Summarizer">;
  Store: new (options: string) => Opaque<"Store">;
  Settings: new (
    options: string,
    tokenizer?: Opaque<"Tokenizer">,
    summarizer?: Opaque<"Summarizer">,
    store?: Opaque<"Store">,
  ) => Settings;
  Fitting: new (settings: Settings, hasObjects: boolean) => Pollable;
  Lessons: new () => Opaque<"Lessons">;
  Exchange: {
    new (body: Uint8Array, call: Call, settings: Settings, lessons: Opaque<"Lessons">): Exchange;
    handles(path: string): boolean;
  };
  Stats: new () => { record(report: string): void; summary(): string };
  count(body: Uint8Array, settings: Settings): string;
  window(body: Uint8Array, limit: string, isTokens: boolean, settings: Settings): string;
  diagnose(status: string, body: string): string;
  cap(output: Uint8Array, options: string, store?: Opaque<"Store">): string;
  readMore(call: string, options: string, store: Opaque<"Store">): string;
  readMoreTool(format: string): string;
  clearCache(): void;
}

/** A build from source has its binary beside it. A release has it in a package for each platform. */
function load(): Addon {
  const platform = platformName();
  const local = join(__dirname, "..", `snugfit.${platform}.node`);
  try {
    return module.require(existsSync(local) ? local : `snugfit-${platform}`) as Addon;
  } catch (cause) {
    const remedy = `install snugfit-${platform} (npm leaves it out with --omit=optional), or build from source`;
    throw new Error(`snugfit cannot load its binary for ${platform}; ${remedy}`, { cause });
  }
}

export const addon = load();
