//! The ids and paths in a text. They are what an agent most often needs from an old result.

use std::collections::HashSet;

const LENGTHS: std::ops::RangeInclusive<usize> = 6..=96;

/// A byte that a name can have.
const INSIDE: u8 = 1;
/// A byte of which each name has one. Most words have none, and are never looked at.
const TELLING: u8 = 2;

/// Every cleared result is scanned, so this is a table.
const KINDS: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = match byte {
            b'0'..=b'9' | b'A'..=b'Z' | b'_' | b'/' => TELLING,
            b'a'..=b'z' | b'.' | b'-' => INSIDE,
            _ => 0,
        };
        byte += 1;
    }
    table
};

/// The distinct ids and paths in `text`, in the order in which they first appear.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let kind = |byte: &u8| KINDS[usize::from(*byte)];
    let mut at = 0;
    let words = std::iter::from_fn(move || {
        let telling = at + bytes[at..].iter().position(|byte| kind(byte) == TELLING)?;
        let mut start =
            telling - bytes[..telling].iter().rev().take_while(|byte| kind(byte) == INSIDE).count();
        at = telling + bytes[telling..].iter().take_while(|byte| kind(byte) >= INSIDE).count();
        if at - start < *LENGTHS.start() {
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
