import { checked } from "./errors.js";
import { parsePrintable, stringify } from "./json.js";
import { addon } from "./native.js";
import type { Block, Report, Rung } from "./report.js";

/** The figures for a set of calls. */
export interface Totals {
  calls: number;
  /** Calls with no known budget, and so no demand. */
  unknown_budget: number;
  /** Percentiles of `requested / budget`. */
  demand: { p50: number; p95: number; p99: number; max: number } | null;
  statuses: Partial<Record<Report["status"], number>>;
  /** The calls in which each rung cut something. */
  rungs: Partial<Record<Rung, number>>;
  findings: Record<string, number>;
  /** Each block's share of the budget in typical calls and in the worst, and the block that differs most. */
  growth: { block: Block | null; typical: Shares; worst: Shares } | null;
}

type Shares = Partial<Record<Block, number>>;

/** All models together, and each alone. It prints readably. */
export interface StatsSummary extends Totals {
  invalid: number;
  unknown_status: number;
  models: (Totals & { model: string })[];
  toString(): string;
}

/** Percentiles over any number of reports, in bounded memory. */
export class Stats {
  private readonly native = new addon.Stats();

  /** Bound to this object, so that `onReport(stats.record)` works. */
  readonly record = (report: Report): void => {
    checked(() => {
      this.native.record(stringify(report));
    });
  };

  /** The figures so far. */
  summary(): StatsSummary {
    return parsePrintable(this.native.summary()) as StatsSummary;
  }
}
