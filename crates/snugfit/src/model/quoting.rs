//! What it adds to write a text as a JSON string, estimated from its escapes. Counting it so would
//! double the work for every result, though few come in parallel.

use crate::size::Size;

/// Hundredths of a token, as an estimate and at most. A line break was already a token of its own
/// after a word. Elsewhere it was part of another one.
const BREAK_AFTER_WORD: Size = Size::between(10, 60);
const OTHER_BREAK: Size = Size::between(100, 160);
const QUOTE: Size = Size::between(12, 50);

pub(super) fn size(text: &str) -> Size {
    let bytes = text.as_bytes();
    let breaks = memchr::memchr3_iter(b'\n', b'\r', b'\t', bytes).map(|at| match bytes[..at].last() {
        Some(before) if before.is_ascii_alphanumeric() => BREAK_AFTER_WORD,
        _ => OTHER_BREAK,
    });
    let quotes = memchr::memchr2_iter(b'"', b'\\', bytes).map(|_| QUOTE);
    let hundredths: Size = breaks.chain(quotes).sum();
    Size::between(hundredths.tokens / 100, hundredths.at_most / 100)
}
