//! A request to a language model comes back valid and within its token budget, or is refused with
//! a breakdown of what is too big. Nothing is ever cut silently.
//!
//! ```
//! let body = r#"{"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello!"}]}"#;
//! let fitted = snugfit::fit(body, &snugfit::Options::with_budget(32_000))?;
//! eprintln!("{}", fitted.report);
//! assert_eq!(fitted.body, body);
//! # Ok::<(), snugfit::Error>(())
//! ```
//!
//! The crate touches no network, disk, clock or environment. The same input and options give the
//! same output everywhere.

mod breakdown;
mod budget;
mod cache;
mod error;
mod exchange;
mod explain;
mod findings;
mod fit;
mod format;
mod json;
mod marker;
mod model;
mod note;
mod options;
mod outline;
pub mod output;
mod passages;
mod plan;
mod policy;
#[doc(hidden)]
pub mod readable;
mod reply;
mod report;
mod request;
mod shorten;
mod size;
mod sparse;
mod stats;
mod summary;
mod window;
mod write;

pub use snugfit_tokens::{TokenizerFile, TokenizerFileError};

pub use crate::cache::clear_cache;
pub use crate::error::{ContextOverflow, Error, Invalid, InvalidKind, Rejection};
pub use crate::exchange::{
    Action, ErrorReply, Exchange, Lesson, Lessons, Outgoing, Route, Setting, Verdict, error_reply,
};
pub use crate::explain::{ExplainedEntry, Explanation, Fate, Run, RunPart, Snapshot, explain};
pub use crate::findings::incomplete_input;
pub use crate::fit::{
    Delta, Fitted, FittedEntry, Fitting, NamedOutput, Progress, count, fit, fit_with_summaries,
};
pub use crate::format::Format;
pub use crate::model::{ModelInfo, ModelOverride, known_models, resolve_model};
pub use crate::options::Options;
pub use crate::passages::Passage;
pub use crate::policy::{Policy, Rung};
pub use crate::reply::{Cause, Diagnosis, diagnose};
pub use crate::report::{
    Attribute, BeforeAfter, Block, Blocks, Breakdown, BudgetSource, Change, ChangeKind, Count, Finding,
    FindingKind, LargeItem, OverLimit, Place, Report, Status,
};
pub use crate::stats::{
    Distribution, Growth, ModelSummary, Percentiles, Recorded, Stats, StatsSummary, Totals,
};
pub use crate::summary::{Summarizer, SummaryRequest};
pub use crate::window::{
    TokenCount, WindowLimit, WindowMessage, Windowed, truncate_context, window, window_json,
};

/// The largest body that is accepted.
pub const MAX_BODY_BYTES: usize = 64 << 20;

/// The deepest nesting of arrays and objects that is accepted, as in most JSON parsers.
pub const MAX_NESTING: usize = 128;
