//! How much of one output a model is shown at a time.

use crate::model::Pricer;
use crate::shorten::{Style, shorten};
use crate::size::{Size, Weight};
use crate::{Invalid, InvalidKind};

/// The most tokens in one capped output or one answer of `read_more`, markers included.
#[derive(Clone, Debug)]
pub struct OutputBudget {
    pub(super) tokens: u64,
    pricer: Pricer,
}

impl OutputBudget {
    /// Enough for a long source file, and a dozen such results still fit a window of 128,000.
    pub const DEFAULT_TOKENS: u64 = 10_000;
    /// With less, a marker leaves no room for the output.
    pub const LEAST_TOKENS: u64 = 200;

    /// A budget in the tokens of `model`. With no model, counts have a margin for any tokenizer.
    ///
    /// # Errors
    /// If `tokens` is under [`Self::LEAST_TOKENS`].
    pub fn new(tokens: u64, model: Option<&str>) -> Result<Self, Invalid> {
        if tokens < Self::LEAST_TOKENS {
            let why = format!("expected at least {} tokens, to leave room for a marker", Self::LEAST_TOKENS);
            return Err(Invalid::new(InvalidKind::Option, "budget", why));
        }
        // No output that is held whole has more, and the limit keeps the arithmetic from overflowing.
        let tokens = tokens.min(u32::MAX.into());
        Ok(Self { tokens, pricer: Pricer::for_model(model.unwrap_or_default()) })
    }

    /// The number of tokens.
    pub fn tokens(&self) -> u64 {
        self.tokens
    }

    /// The share of one output among several: `tokens`, kept between the least budget and this one.
    pub fn part(&self, tokens: u64) -> Self {
        Self { tokens: tokens.clamp(Self::LEAST_TOKENS, self.tokens), ..self.clone() }
    }

    pub(super) fn size(&self, text: &str) -> Size {
        self.pricer.text(text)
    }

    /// The most tokens that `text` takes.
    pub fn count(&self, text: &str) -> u64 {
        self.size(text).at_most
    }

    /// The tokens left for text beside `marker`.
    pub(super) fn room_beside(&self, marker: &str) -> u64 {
        const SEAMS: u64 = 8;
        self.tokens.saturating_sub(self.count(marker) + SEAMS)
    }

    /// Brings `text`, which takes `tokens`, within `room`.
    pub(super) fn shorten(&self, text: &str, tokens: u64, room: u64, about: &str) -> String {
        shorten(text, tokens, Weight::text(room), Style::ToolOutput, about, |text| self.count(text))
    }
}

impl Default for OutputBudget {
    fn default() -> Self {
        Self { tokens: Self::DEFAULT_TOKENS, pricer: Pricer::for_model("") }
    }
}

/// The most bytes worth reading to fill `tokens`.
pub(super) fn bytes_for(tokens: u64) -> usize {
    Weight::text(tokens).bytes.min(super::LARGEST_WHOLE as u64 / 4) as usize
}
