//! The relay's way to the store of full outputs.

use snugfit::output::{OutputBudget, ToolCall};
use snugfit_store::{Outputs, Saved, Store, StoreError};

/// A store, and the budget for each result.
pub struct Pager {
    /// Where full outputs are kept.
    pub store: Box<dyn Store>,
    /// For one result or one answer of `read_more`. At least [`Self::LEAST_TOKENS`].
    pub budget: OutputBudget,
    /// Hears of an output that could not be kept. It is still capped, but has no handle.
    pub warn: fn(&StoreError),
}

impl Pager {
    /// Room for the smallest capped text beside a notice about `structuredContent`.
    pub const LEAST_TOKENS: u64 = 2 * OutputBudget::LEAST_TOKENS;

    pub(super) fn budget(&self) -> u64 {
        self.budget.tokens()
    }

    pub(super) fn count(&self, text: &str) -> u64 {
        self.budget.count(text)
    }

    pub(super) fn cap(&self, text: &str, tokens: u64) -> String {
        self.save(text, tokens).output.into_owned()
    }

    /// Keeps a text that is over the budget, and returns a sentence on how to read it.
    pub(super) fn keep(&self, text: &str) -> String {
        match self.save(text, OutputBudget::LEAST_TOKENS).report.handle {
            Some(handle) => format!("For all of it, call read_more with handle {handle}."),
            None => "It could not be stored.".to_owned(),
        }
    }

    pub(super) fn read_more(&self, arguments: &str) -> Result<String, String> {
        let answer = Outputs::new(&*self.store).read_more(arguments, &self.budget);
        if answer.is_error { Err(answer.to_string()) } else { Ok(answer.to_string()) }
    }

    fn save<'t>(&self, text: &'t str, tokens: u64) -> Saved<std::borrow::Cow<'t, str>> {
        let saved = Outputs::new(&*self.store).cap(text, &self.budget.part(tokens), ToolCall::default());
        saved.store_error.iter().for_each(self.warn);
        saved
    }
}
