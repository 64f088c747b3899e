/** What snugfit tells its caller. The fields are those of the JSON report, in every language. */

import { printable } from "./json.js";
import type { NativeReport } from "./native.js";

export type Format =
  "openai-chat" | "openai-responses" | "anthropic" | "gemini" | "bedrock-converse" | "ollama";
export type Block =
  "instructions" | "tools" | "user_input" | "history" | "tool_results" | "passages" | "media";

export type Rung = "cap" | "passages" | "history" | "user_input";

/** One cut. */
export interface Change {
  kind: string;
  /** Where, in the request as it arrived, such as `messages[3]`. */
  at: string;
  before: number;
  after: number;
  /** The id of a dropped passage. */
  id?: string;
}

/** Something that was noticed and left as it is. */
export interface Finding {
  kind: string;
  at: string;
  why: string;
}

/** The size of a request. It prints readably. */
export interface Count {
  model: string | null;
  format: Format;
  /** The best estimate of what the provider will report. */
  tokens: number;
  /** An upper bound. This is the figure that is held to a budget. */
  at_most: number;
  blocks: Partial<Record<Block, number>>;
  findings: Finding[];
  toString(): string;
}

/** The account of one fit. It prints readably, and holds no message text. */
export interface Report extends Omit<Count, "blocks"> {
  status: "unchanged" | "fitted" | "overflow" | "rejected";
  /** 0 if `fetch` sent the request with no known window. */
  budget: number;
  budget_from: "budget" | "window" | "server" | "models" | "catalogue" | "learned" | "unknown";
  /** Tokens in the request as it arrived. */
  requested: number;
  /** `requested / budget`, which can pass 1. Null with no budget. */
  demand: number | null;
  /** The rungs of the ladder that cut something. */
  rungs: Rung[];
  blocks: Partial<Record<Block, { before: number; after: number }>>;
  changes: Change[];
  /** The input tokens that the provider reported, through `fetch`. */
  used?: number;
  /** How many earlier attempts the provider refused. */
  retries?: number;
}

/** Why a request was refused. */
export interface Breakdown {
  /** The tokens that remain after every cut that is allowed. */
  needed: number;
  bytes?: { needed: number; limit: number };
  images?: { needed: number; limit: number };
  largest: { at: string; block: Block; tokens: number }[];
  remedies: string[];
}

export function reportOf({ json, text }: NativeReport): Report {
  return printable(JSON.parse(json) as Report, text);
}
