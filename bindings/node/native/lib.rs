//! The native part of the Node package. It converts values and decides nothing.
//!
//! Bodies cross as bytes, and options and reports as JSON. `src/native.ts` declares this interface.
//! Every export has `catch_unwind`, since a panic that reached Node would end the process.

mod exchange;
mod failure;
mod fitting;
mod output;
mod plain;
mod report;
mod settings;

pub use crate::exchange::{Exchange, Lessons};
pub use crate::fitting::{Fitting, Step};
pub use crate::output::{Store, cap, read_more, read_more_tool};
pub use crate::plain::{MAX_BODY_BYTES, clear_cache, count, diagnose, window};
pub use crate::report::Stats;
pub use crate::settings::{Settings, Summarizer, Tokenizer};
