//! Shortens one text to a number of tokens. What stays is exact, and each gap is marked.

mod json;
mod names;
mod prefix;
mod text;

pub(crate) use self::names::{list_within, names};
pub(crate) use self::prefix::prefix_within;
use crate::json::Document;
use crate::size::Weight;

/// What to keep of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// JSON stays JSON. Other text keeps its head, its tail and the lines that report a failure.
    ToolOutput,
    /// The start and the end.
    Prose,
}

/// The sentence that the first marker carries, and no later one repeats.
struct About<'a>(&'a str);

impl<'a> About<'a> {
    fn take(&mut self) -> &'a str {
        std::mem::take(&mut self.0)
    }
}

/// Shortens `text`, which takes `tokens`, until `count` finds it within `limit`.
///
/// Cuts are chosen in bytes, at the text's own bytes per token, and then counted. So the part that
/// goes is never tokenized again, and the part that stays usually once. If not even a marker fits,
/// the result is the bare marker.
pub(crate) fn shorten(
    text: &str,
    tokens: u64,
    limit: Weight,
    style: Style,
    about: &str,
    count: impl Fn(&str) -> u64,
) -> String {
    /// Aiming a little short makes the first try fit.
    const AIM_PERCENT: u64 = 96;
    const GOOD_ENOUGH_PERCENT: u64 = 80;
    const TRIES_TO_FILL: usize = 3;

    let document = if style == Style::ToolOutput { Document::parse(text) } else { None };
    let cut = |bytes: u64| match &document {
        Some(document) => json::shorten(document.root(), bytes as usize, &mut About(about)),
        None => text::shorten(text, bytes as usize, style, &mut About(about)),
    };
    let most_bytes = (text.len() as u64).saturating_sub(1).min(limit.bytes);
    let rescale = |bytes: u64, found: u64| {
        let scaled =
            u128::from(bytes) * u128::from(limit.tokens * AIM_PERCENT / 100) / u128::from(found.max(1));
        scaled.min(most_bytes.into()) as u64
    };
    let mut bytes = rescale(text.len() as u64, tokens);
    let mut best = None;
    for attempt in 1.. {
        let shortened = cut(bytes);
        let found = count(&shortened);
        let next = rescale(bytes, found);
        if found <= limit.tokens {
            if found * 100 >= limit.tokens * GOOD_ENOUGH_PERCENT || attempt >= TRIES_TO_FILL || next <= bytes
            {
                return shortened;
            }
            best = Some(shortened);
            bytes = next;
        } else if best.is_some() || bytes == 0 {
            return best.unwrap_or(shortened);
        } else {
            // Each failure after the first few at least halves the size, which bounds the work.
            bytes = next.min(if attempt < TRIES_TO_FILL { bytes - 1 } else { bytes / 2 });
        }
    }
    unreachable!("the size reaches zero")
}

#[cfg(test)]
mod tests;
