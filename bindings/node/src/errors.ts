import type { Breakdown, Report } from "./report.js";

/** The parts of a request that snugfit may not cut are over its budget. */
export class ContextOverflow extends Error {
  override readonly name = "ContextOverflow";
  /** The budget, and the tokens in each block. The message has the same in words. */
  declare readonly report: Report;

  constructor(
    report: Report,
    /** What is too big, and what would help. */
    readonly breakdown: Breakdown,
  ) {
    super(report.toString());
    // Not enumerable, so that an uncaught error prints the report once.
    Object.defineProperty(this, "report", { value: report });
  }
}

/** The request has a finding of a kind in `failOn`. */
export class RejectedInput extends Error {
  override readonly name = "RejectedInput";
  /** The request as it arrived, with its findings. The message has the same in words. */
  declare readonly report: Report;

  constructor(report: Report) {
    super(report.toString());
    Object.defineProperty(this, "report", { value: report });
  }
}

export type InvalidKind =
  "syntax" | "shape" | "option" | "limit" | "unknown_window" | "no_room" | "unknown_format";

/** A request or an option that cannot be used. */
export class InvalidInput extends Error {
  override readonly name = "InvalidInput";

  constructor(
    readonly kind: InvalidKind,
    /** A path such as `messages[3].content`. Empty when the whole input is meant. */
    readonly at: string,
    readonly why: string,
    options?: { cause?: unknown },
  ) {
    super(at ? `${at}: ${why}` : why, options);
  }
}

/** Calls the addon, and gives its refusals their class. */
export function checked<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    // No `instanceof`: under Jest, the addon's errors come from another realm.
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "SNUGFIT_INVALID") throw error;
    const { kind, at = "", why } = JSON.parse(message) as { kind: InvalidKind; at?: string; why: string };
    throw new InvalidInput(kind, at, why);
  }
}

/** Tells of a failure that the call has survived. */
export function warn(message: string): void {
  process.emitWarning(message, "SnugfitWarning");
}
