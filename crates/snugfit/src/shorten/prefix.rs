//! The start of a text, by tokens.

/// The length of a start of `text` that `count` finds within `tokens` and that uses most of them.
/// It ends after a line where that gives up little, and is never empty unless `text` is.
pub(crate) fn prefix_within(text: &str, tokens: u64, count: impl Fn(&str) -> u64) -> usize {
    const USUAL_BYTES_PER_TOKEN: u64 = 4;
    const TRIES_TO_FILL: usize = 3;
    let first_character = text.ceil_char_boundary(1);
    let mut bytes = tokens.saturating_mul(USUAL_BYTES_PER_TOKEN);
    let mut best = 0;
    for attempt in 1.. {
        let end = end_near(text, usize::try_from(bytes).unwrap_or(usize::MAX)).max(first_character);
        let found = count(&text[..end]);
        let scaled = (end as u128 * u128::from(tokens) * 97 / 100 / u128::from(found.max(1))) as u64;
        if found <= tokens {
            best = best.max(end);
            if end == text.len()
                || found.saturating_mul(5) >= tokens.saturating_mul(4)
                || attempt >= TRIES_TO_FILL
            {
                break;
            }
            bytes = scaled;
        } else if best > 0 || end == first_character {
            break;
        } else {
            bytes = if attempt < TRIES_TO_FILL { scaled } else { scaled.min(end as u64 / 2) };
        }
    }
    best.max(first_character)
}

fn end_near(text: &str, bytes: usize) -> usize {
    let end = text.floor_char_boundary(bytes);
    let line_end = text[..end].rfind('\n').map(|newline| newline + 1);
    line_end.filter(|&line_end| end < text.len() && line_end >= end - end / 8).unwrap_or(end)
}
