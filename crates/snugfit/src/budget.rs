//! How many tokens a request may have.

use crate::outline::Head;
use crate::size::Weight;
use crate::{BudgetSource, Invalid, InvalidKind, Options};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub tokens: u64,
    pub source: BudgetSource,
}

impl Budget {
    pub fn new(head: &Head, options: &Options) -> Result<Self, Invalid> {
        if let Some(tokens) = options.budget {
            return Ok(Self { tokens, source: BudgetSource::Budget });
        }
        let why =
            "the model's window is not known; pass the `budget` or `window` option (--budget, --window)";
        let window = options.window.ok_or_else(|| Invalid::new(InvalidKind::UnknownWindow, "", why))?;
        let reply = head.max_output.unwrap_or(window / 8);
        Ok(Self { tokens: window.saturating_sub(reply), source: BudgetSource::Window })
    }

    pub fn weight(self) -> Weight {
        Weight { tokens: self.tokens.min(Weight::ENDLESS), bytes: Weight::ENDLESS, images: Weight::ENDLESS }
    }
}
