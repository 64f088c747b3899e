//! Opt-in summaries. The core says what to summarise and checks the answer. Its host calls the model.

mod job;
mod needs;
mod transcript;

use std::sync::Arc;

pub(crate) use self::job::Job;
pub(crate) use self::needs::{Outcomes, Summaries};
use crate::cache::{Footprint, Memo};
use crate::model::Pricer;
use crate::{Invalid, InvalidKind};

/// A model that writes summaries, and those that it has written.
///
/// Keep one for as long as the process runs, and one for each tenant. Clones share their summaries.
#[derive(Clone)]
pub struct Summarizer(Arc<Inner>);

struct Inner {
    model: String,
    window: u64,
    pricer: Pricer,
    remembered: Memo<Outcome>,
}

/// A summary as it enters a request, or why there is none.
pub(crate) type Outcome = Result<Arc<str>, Arc<str>>;

impl Footprint for Outcome {
    fn footprint(&self) -> usize {
        let (Ok(text) | Err(text)) = self;
        text.len()
    }
}

impl Summarizer {
    /// The least that holds the instructions, the last summary, some new text and the reply.
    const LEAST_WINDOW: u64 = 1024;
    const REMEMBERED_BYTES: u64 = 16 << 20;

    /// Describes the model that will be asked, so that each request to it fits its `window`.
    ///
    /// # Errors
    /// If the window is under 1,024 tokens.
    pub fn new(model: &str, window: u64) -> Result<Self, Invalid> {
        if window < Self::LEAST_WINDOW {
            let why = format!("a summariser needs a window of {} tokens or more", Self::LEAST_WINDOW);
            return Err(Invalid::new(InvalidKind::Option, "", why));
        }
        let (pricer, remembered) = (Pricer::for_model(model), Memo::new(Self::REMEMBERED_BYTES));
        Ok(Self(Arc::new(Inner { model: model.into(), window, pricer, remembered })))
    }

    /// The slot for a summary: small enough that the summariser can read one and write the next.
    pub(crate) fn slot(&self, budget: u64, asked: Option<u64>) -> u64 {
        asked.unwrap_or((budget / 10).min(2000)).min(self.0.window / 6)
    }
}

impl std::fmt::Debug for Summarizer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Summarizer").field("model", &self.0.model).field("window", &self.0.window).finish()
    }
}

/// One call to the summariser.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SummaryRequest {
    /// A digest of the model's name and the fields below, the same in every process. A host can
    /// keep accepted answers under it.
    pub key: String,
    /// The system prompt.
    pub instructions: String,
    /// The user message.
    pub text: String,
    /// The limit to put on the reply. A reply that stops at it has failed.
    pub max_tokens: u64,
}
