/** Summaries from the caller's own function. */

import { checked, InvalidInput, warn } from "./errors.js";
import { argument } from "./json.js";
import { addon, type Opaque, type Pollable, type Step } from "./native.js";

/** One call to the model that writes summaries. */
export interface SummaryRequest {
  /** The system prompt. */
  instructions: string;
  /** The user message. */
  text: string;
  /** The limit to put on the reply. Throw if the reply stops at it. */
  maxTokens: number;
  /** A digest of the model's name and the above, for a cache of your own. */
  key: string;
  /** Aborts at the timeout, or with the call that needs the summary. */
  signal: AbortSignal;
}

export interface SummarizerOptions {
  /** The model that `summarize` asks, so that each request fits it. */
  model: string;
  /** Its window. The default is the catalogue's. */
  window?: number;
  /** For each call. The default is 60,000. */
  timeoutMs?: number;
  summarize: (request: SummaryRequest) => string | null | undefined | PromiseLike<string | null | undefined>;
}

/** Timers fire at once when given more. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** A function that writes summaries, and those that it has written. Keep one for each tenant. */
export class Summarizer {
  /** @internal */
  readonly native: Opaque<"Summarizer">;
  private readonly summarize: SummarizerOptions["summarize"];
  private readonly timeoutMs: number;

  constructor({ model, window, timeoutMs = 60_000, summarize }: SummarizerOptions) {
    if (typeof model !== "string") throw new InvalidInput("option", "model", "expected a model's name");
    if (typeof summarize !== "function") throw new InvalidInput("option", "summarize", "expected a function");
    if (!(timeoutMs > 0)) throw new InvalidInput("option", "timeoutMs", "expected a positive number");
    this.native = checked(() => new addon.Summarizer(model, argument(window)));
    this.summarize = summarize;
    this.timeoutMs = Math.min(timeoutMs, LONGEST_TIMEOUT_MS);
  }

  /** @internal A failure's reason goes into the report, so it never quotes an error, which can hold keys. */
  async answer(
    request: NonNullable<Step["summary"]>,
    outer?: AbortSignal,
  ): Promise<[string, isFailure: boolean]> {
    const controller = new AbortController();
    const { signal } = controller;
    const abort = (): void => {
      controller.abort(outer?.reason);
    };
    const aborted = new Promise<never>((_, reject) => {
      signal.addEventListener("abort", reject);
    });
    const timer = setTimeout(abort, this.timeoutMs);
    outer?.addEventListener("abort", abort);
    try {
      const summary = (await Promise.race([aborted, this.summarize({ ...request, signal })])) ?? "";
      return typeof summary === "string"
        ? [summary, false]
        : ["the summariser did not return a string", true];
    } catch (error) {
      const kind = error instanceof Object ? error.constructor.name : "an error";
      return [signal.aborted ? "the summariser timed out" : `the summariser threw ${kind}`, true];
    } finally {
      clearTimeout(timer);
      outer?.removeEventListener("abort", abort);
    }
  }
}

/** @internal */
export function poll(work: Pollable, body: Uint8Array): Step {
  const step = checked(() => work.poll(body));
  if (step.warning) warn(step.warning);
  return step;
}

/** @internal Polls until no more summaries are wanted. */
export async function pollToEnd(
  work: Pollable,
  body: Uint8Array,
  summarizer: Summarizer | undefined,
  signal: AbortSignal | undefined,
): Promise<Step> {
  for (;;) {
    signal?.throwIfAborted();
    const step = poll(work, body);
    if (!step.summary || !summarizer) return step;
    const answer = await summarizer.answer(step.summary, signal);
    signal?.throwIfAborted();
    work.handleSummary(...answer);
  }
}
