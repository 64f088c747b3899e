/** Where reports go: callbacks, and the active OpenTelemetry span. */

import { debuglog } from "node:util";

import type * as OpenTelemetry from "@opentelemetry/api";

import { warn } from "./errors.js";
import type { NativeReport } from "./native.js";
import { type Report, reportOf } from "./report.js";

export type ReportListener = (report: Report) => unknown;

const listeners = new Set<ReportListener>();
const log = debuglog("snugfit");
const trace = optionalTrace();

function optionalTrace(): OpenTelemetry.TraceAPI | undefined {
  try {
    return (module.require("@opentelemetry/api") as typeof OpenTelemetry).trace;
  } catch {
    return undefined;
  }
}

/** Calls `listener` with every report in this thread, refusals included. Returns a function that stops that. */
export function onReport(listener: ReportListener): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** @internal Those who hear of one call. Made as the call starts, when the caller's span is the active one. */
export class Audience {
  private readonly span = trace?.getActiveSpan();

  constructor(private readonly listener: ReportListener | undefined) {}

  annotate(native: NativeReport): void {
    if (this.span?.isRecording()) {
      this.span.setAttributes(JSON.parse(native.attributes) as OpenTelemetry.Attributes);
    }
  }

  tell(native: NativeReport): Report {
    const report = reportOf(native);
    this.annotate(native);
    log("%s", native.text);
    for (const listener of new Set([this.listener, ...listeners])) {
      if (listener) void callSafely(listener, report);
    }
    return report;
  }
}

/** A fault in monitoring must not fail the call that it watches. */
async function callSafely(listener: ReportListener, report: Report): Promise<void> {
  try {
    await listener(report);
  } catch (error) {
    warn(`a report listener failed: ${String(error)}`);
  }
}
