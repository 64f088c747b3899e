/** A request to a language model comes back valid and within its token budget, or is refused with a breakdown. */

export { ContextOverflow, InvalidInput, RejectedInput, type InvalidKind } from "./errors.js";
export { createFetch, type Fetch, type FetchOptions } from "./fetch.js";
export { fit, fitAsync, type Fitted } from "./fit.js";
export type { Body } from "./json.js";
export { onReport, type ReportListener } from "./observe.js";
export type { CountOptions, FitOptions, ModelFacts, Passage, SummaryOptions } from "./options.js";
export { Tokenizer } from "./options.js";
export type { Answer, CapOptions, Capped, CappedResult, CapReport, ReadMoreOptions } from "./output.js";
export { cap, capTool, readMore, readMoreTool } from "./output.js";
export { clearCache, count, diagnose, type Diagnosis, truncateContext, window } from "./plain.js";
export type { Block, Breakdown, Change, Count, Finding, Format, Report, Rung } from "./report.js";
export { Stats, type StatsSummary, type Totals } from "./stats.js";
export { Store, type StoreOptions } from "./store.js";
export { Summarizer, type SummarizerOptions, type SummaryRequest } from "./summarizer.js";
