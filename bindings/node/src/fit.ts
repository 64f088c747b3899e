import { Encoded } from "./encoded.js";
import { ContextOverflow, InvalidInput, RejectedInput } from "./errors.js";
import { type Body, isSerialized } from "./json.js";
import { addon, type Step } from "./native.js";
import { Audience } from "./observe.js";
import { type FitOptions, optionsObject, settingsOf, type SummaryOptions } from "./options.js";
import type { Breakdown, Report } from "./report.js";
import { poll, pollToEnd } from "./summarizer.js";

/** A request that is within its budget. */
export interface Fitted<T> {
  /** In the form that it was given. The object and its history are new; what was not edited is shared. */
  request: T extends string ? string : T extends Uint8Array ? Uint8Array : T;
  report: Report;
}

/**
 * Brings a request, or a bare array of messages, within its token budget. It never mutates its input.
 *
 * @throws {ContextOverflow} If what must stay is over the budget.
 * @throws {InvalidInput} If the request or the options cannot be used.
 */
export function fit<T extends Body>(request: T, options: FitOptions = {}): Fitted<T> {
  if ((optionsObject(options) as SummaryOptions).summarizer) {
    throw new InvalidInput("option", "summarizer", "`fit` cannot wait for summaries; use `fitAsync`");
  }
  const encoded = new Encoded(request);
  const fitting = new addon.Fitting(settingsOf(options), !isSerialized(request));
  return result(request, encoded, poll(fitting, encoded.bytes), new Audience(options.onReport));
}

/** Like {@link fit}, with summaries in place of dropped history. Where one fails, the request is fitted without it. */
export async function fitAsync<T extends Body>(
  request: T,
  options: SummaryOptions & { signal?: AbortSignal } = {},
): Promise<Fitted<T>> {
  const { signal, ...fitOptions } = optionsObject(options);
  const audience = new Audience(options.onReport);
  // The caller may go on with the conversation while a summary is being written.
  const snapshot = shallowCopy(request);
  const encoded = new Encoded(snapshot);
  const fitting = new addon.Fitting(settingsOf(fitOptions), !isSerialized(request));
  return result(
    snapshot,
    encoded,
    await pollToEnd(fitting, encoded.bytes, options.summarizer, signal),
    audience,
  );
}

function result<T extends Body>(request: T, encoded: Encoded, step: Step, audience: Audience): Fitted<T> {
  if (!step.report) throw new Error("snugfit ended a fit without a report");
  const report = audience.tell(step.report);
  if (step.isRejected) throw new RejectedInput(report);
  if (step.breakdown) throw new ContextOverflow(report, JSON.parse(step.breakdown) as Breakdown);
  return { request: rebuild(request, encoded, step) as Fitted<T>["request"], report };
}

function rebuild(request: Body, encoded: Encoded, { body, field, history }: Step): unknown {
  if (body !== undefined && !field) {
    if (typeof request === "string") return body;
    return isSerialized(request) ? Buffer.from(body) : encoded.parse(body);
  }
  const copy = shallowCopy(request) as Record<string, unknown>;
  delete copy.snugfit;
  if (body && field) return { ...copy, [field]: (encoded.parse(body) as typeof copy)[field] };
  if (!history) return copy;
  const messages = (history.field ? copy[history.field] : copy) as unknown[];
  const entries = encoded.parse(history.entries) as unknown[];
  const fitted = entries.map((entry) => (typeof entry === "number" ? messages[entry] : entry));
  return history.field ? { ...copy, [history.field]: fitted } : fitted;
}

/** Copies a request and its lists, as JSON sees them, and shares the messages. */
function shallowCopy<T>(request: T): T {
  if (typeof request !== "object" || request === null) return request;
  if (isSerialized(request)) return Buffer.from(request) as T;
  const value = asJson(request);
  if (Array.isArray(value)) return value.slice() as T;
  const fields = Object.entries(value as object).map(([name, field]: [string, unknown]) => {
    const list = isSerialized(field) ? field : asJson(field);
    return [name, Array.isArray(list) ? list.slice() : field];
  });
  return Object.fromEntries(fields) as T;
}

function asJson(value: unknown): unknown {
  const source = value as { toJSON?: unknown } | null | undefined;
  return typeof source?.toJSON === "function" ? (source as { toJSON(): unknown }).toJSON() : value;
}
