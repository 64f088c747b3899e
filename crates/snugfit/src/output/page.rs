//! Pages. Each starts at a byte offset, so none depends on the budget of those before it.

use super::budget::bytes_for;
use super::{Answer, OutputBudget, ReadMore, Stored, character_start, readable};
use crate::marker::Thousands;
use crate::shorten::prefix_within;

pub(super) fn page<S: Stored + ?Sized>(
    query: &ReadMore,
    output: &S,
    budget: &OutputBudget,
) -> Result<Answer, S::Error> {
    let (start, size) = (query.offset, output.size());
    if start > size {
        return Ok(Answer::failure(format_args!("offset {start} is past the end, which is at {size}")));
    }
    // A few bytes more, so that the character at the end of the longest page is whole.
    let bytes = output.read(start..size.min(start + bytes_for(budget.tokens) as u64 + 4))?;
    let answer = |content: String, end: u64, is_escaped: bool, next| {
        let escapes = if is_escaped { r", with \xNN for bytes that are not UTF-8" } else { "" };
        let what = format!("bytes {start} to {end} of {size}{}{escapes}", loss(output));
        Answer::new(query.handle, content, &what, next)
    };
    let longest = answer(String::new(), size, str::from_utf8(&bytes).is_err(), Some(size));
    let bytes = &bytes[..start_within(&bytes, budget.room_beside(&longest.footer), budget)];
    let end = start + bytes.len() as u64;
    Ok(answer(readable(bytes), end, str::from_utf8(bytes).is_err(), (end < size).then_some(end)))
}

/// What a footer says of an output whose end was not kept.
pub(super) fn loss<S: Stored + ?Sized>(output: &S) -> String {
    match output.lost() {
        0 => String::new(),
        lost => format!(" ({} further bytes were too many to store)", Thousands(lost)),
    }
}

/// The length of a start of `bytes` that is within `tokens` once it is made readable.
pub(super) fn start_within(bytes: &[u8], tokens: u64, budget: &OutputBudget) -> usize {
    let bytes = &bytes[..character_start(bytes, bytes_for(tokens.max(1)))];
    // Text with the same offsets as the bytes.
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    prefix_within(&text, tokens, |start| budget.count(&readable(&bytes[..start.len()])))
}
