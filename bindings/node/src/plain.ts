/** Counting, the plain sliding window, and reading providers' errors. */

import { Encoded } from "./encoded.js";
import { checked, InvalidInput } from "./errors.js";
import { argument, type Body, isSerialized, parsePrintable, stringify } from "./json.js";
import { addon } from "./native.js";
import { type CountOptions, settingsOf } from "./options.js";
import { forgetPieces } from "./pieces.js";
import type { Count } from "./report.js";

/** Counts a request's tokens as its provider will. It needs no budget or window. */
export function count(request: Body, options: CountOptions = {}): Count {
  return parsePrintable(checked(() => addon.count(new Encoded(request).bytes, settingsOf(options)))) as Count;
}

/**
 * Keeps a leading system message, and then the newest messages up to the first that does not fit.
 * A message without a `token_count` is counted for `options.model`.
 */
export function truncateContext<M>(
  messages: readonly M[],
  maxTokens: number,
  options: CountOptions = {},
): M[] {
  return slide(messages, { maxTokens }, options);
}

/** Keeps every system message and the last `keep` others, less tool results that would lack their call. */
export function window<M>(messages: readonly M[], keep: number, options: CountOptions = {}): M[] {
  return slide(messages, { keep }, options);
}

function slide<M>(
  messages: readonly M[],
  limit: { maxTokens: number } | { keep: number },
  options: CountOptions,
): M[] {
  if (!Array.isArray(messages)) throw new InvalidInput("shape", "", "expected an array of messages");
  const [size, isTokens] = "keep" in limit ? [limit.keep, false] : [limit.maxTokens, true];
  const json = checked(() =>
    addon.window(new Encoded(messages).bytes, argument(size), isTokens, settingsOf(options)),
  );
  return (JSON.parse(json) as number[]).map((position) => messages[position] as M);
}

/** What a provider's reply says went wrong. It prints readably. */
export interface Diagnosis {
  /** Whether the request was over the context window, so that a shorter one will pass. */
  overflow: boolean;
  cause: string;
  limit: number | null;
  requested: number | null;
  /** The part of `requested` that is room for the reply. */
  reply: number | null;
  toString(): string;
}

/** Tells an overflow from its look-alikes. `body` is the reply as text or parsed, or an SDK's error. */
export function diagnose(body: unknown, status?: number): Diagnosis {
  let text: string;
  if (body instanceof Error) {
    // The OpenAI and Anthropic SDKs set the first two, and the Vercel AI SDK the others.
    const error = body as Error & {
      status?: unknown;
      error?: unknown;
      statusCode?: unknown;
      responseBody?: string;
    };
    const given = error.status ?? error.statusCode;
    status ??= typeof given === "number" ? given : undefined;
    text = error.responseBody ?? (error.error ? stringify({ error: error.error }) : error.message);
  } else {
    text = isSerialized(body) ? Buffer.from(body).toString() : stringify(body);
  }
  return parsePrintable(checked(() => addon.diagnose(argument(status), text))) as Diagnosis;
}

/** Forgets all that is cached. Results never depend on it, so this only frees memory or resets a benchmark. */
export function clearCache(): void {
  addon.clearCache();
  forgetPieces();
}
