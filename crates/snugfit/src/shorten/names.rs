//! The ids and paths in a text. They are what an agent most often needs from an old result.

use std::collections::HashSet;

const LENGTHS: std::ops::RangeInclusive<usize> = 6..=96;

/// The bytes that a name is made of. Every cleared result is scanned, so this is a table.
const IS_INSIDE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'/' | b'-');
        byte += 1;
    }
    table
};

/// The distinct ids and paths in `text`, in the order in which they first appear.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let is_inside = |&byte: &u8| IS_INSIDE[usize::from(byte)];
    let mut at = 0;
    let words = std::iter::from_fn(move || {
        let mut start = at + bytes[at..].iter().position(is_inside)?;
        at = start + bytes[start..].iter().take_while(|byte| is_inside(byte)).count();
        if at - start < *LENGTHS.start() || bytes[start..at].iter().all(u8::is_ascii_lowercase) {
            return Some("");
        }
        // An escape such as `\n` is no part of the word.
        if text[..start].ends_with('\\') {
            start += match bytes[start] {
                b'n' | b'r' | b't' => 1,
                b'u' if at - start >= 5 => 5,
                _ => 0,
            };
        }
        let is_json_key = text[at..].trim_start_matches('\\').starts_with("\":");
        Some(if is_json_key { "" } else { text[start..at].trim_end_matches(['.', '-']) })
    });
    let mut seen = HashSet::new();
    words.filter(move |word| is_name(word.as_bytes()) && seen.insert(*word))
}

fn is_name(word: &[u8]) -> bool {
    let is_marked = |byte: &u8| byte.is_ascii_digit() || b"_/".contains(byte);
    let has_hump =
        || word.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    LENGTHS.contains(&word.len())
        && word.iter().any(u8::is_ascii_alphanumeric)
        && (word.iter().any(is_marked) || has_hump())
}

/// The first of `names` that fit `tokens`, each after a space.
pub(crate) fn list_within(
    names: impl Iterator<Item: AsRef<str>>,
    mut tokens: u64,
    count: impl Fn(&str) -> u64,
) -> String {
    let mut list = String::new();
    for name in names {
        let end = list.len();
        list.extend([" ", name.as_ref()]);
        let Some(left) = tokens.checked_sub(count(&list[end..])) else {
            list.truncate(end);
            break;
        };
        tokens = left;
    }
    list
}
