//! What the shape of a plain text says: its rows, its page numbers and its size.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Sign;

/// The last page number of a document is within this many bytes of its end.
const LONGEST_PAGE: usize = 8192;

/// The rows of a table, or else the lines.
pub(super) fn rows(text: &str) -> u64 {
    let text = text.trim();
    let last = text.rsplit('\n').next().unwrap_or_default();
    // The footers of psql, `(3 rows)`, and of mysql, `3 rows in set`.
    let footer = leading_number(last.trim_start_matches('(')).filter(|(_, rest)| {
        [" rows)", " row)", " rows in set", " row in set"].iter().any(|end| rest.starts_with(end))
    });
    if let Some((rows, _)) = footer {
        return rows;
    }
    let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count() + usize::from(!text.is_empty());
    let is_rule = |line: &str| {
        line.len() > 2 && line.chars().all(|c| "-+|=: \r".contains(c) || ('─'..='╿').contains(&c))
    };
    let is_header =
        |line: &str| line.contains([',', '\t', '|']) && !line.contains(|c: char| c.is_ascii_digit());
    let first = text.split('\n').next().unwrap_or_default();
    let framing = match text.split('\n').take(3).enumerate().skip(1).find(|(_, line)| is_rule(line)) {
        Some((rule, _)) => rule + 1 + usize::from(is_rule(last)),
        None => usize::from(lines > 1 && first.len() < 512 && is_header(first)),
    };
    lines.saturating_sub(framing) as u64
}

pub(super) fn short_of_pages(text: &str) -> Option<Sign> {
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_PAGE))..];
    let (last, of) = page_numbers(tail).max()?;
    (last < of).then_some(Sign::Pages { last, of })
}

pub(super) fn has_first_page(text: &str) -> bool {
    page_numbers(text).next().is_some_and(|(page, _)| page == 1)
}

/// Each `Page 3 of 12` or `Page 3/12` that is set off as a header or footer is.
fn page_numbers(text: &str) -> impl Iterator<Item = (u64, u64)> {
    static STEMS: LazyLock<[Finder<'static>; 2]> = LazyLock::new(|| ["age ", "AGE "].map(Finder::new));
    STEMS.iter().flat_map(|stem| stem.find_iter(text.as_bytes())).filter_map(|at| {
        let (page, rest) = leading_number(&text[at + "age ".len()..])?;
        let rest = [" of ", " OF ", "/", " / "].iter().find_map(|word| rest.strip_prefix(word))?;
        let (of, after) = leading_number(rest)?;
        let before = text[..at].strip_suffix(['p', 'P'])?.trim_end_matches(' ');
        let before = before.strip_suffix("Showing").unwrap_or(before);
        let is_in_sentence = before.ends_with(|c: char| c.is_lowercase()) && text[..at].ends_with('p');
        let is_quoted = after.starts_with(['"', '\'', '`']);
        (!is_in_sentence && !is_quoted).then_some((page, of))
    })
}

/// A text that is exactly as long as a common cap, and does not end as a whole one would.
pub(super) fn round_size(text: &str) -> Option<Sign> {
    // One text in a thousand has such a size by chance, and more among short ones.
    let is_round = |size: usize| size >= 2000 && (size.is_multiple_of(1000) || size.is_multiple_of(1024));
    let kept = text.strip_suffix("...").or(text.strip_suffix('…'));
    if kept.is_none() && text.ends_with(['\n', '.', '!', '?', '。', '>', '}', ']']) {
        return None;
    }
    [Some(text), kept].into_iter().flatten().find_map(|text| {
        let mut sizes = [(text.chars().count(), "character"), (text.len(), "byte")].into_iter();
        sizes.find(|&(size, _)| is_round(size)).map(|(size, unit)| Sign::RoundSize(size as u64, unit))
    })
}

/// The number that `text` starts with, which may have commas between its thousands, and the rest.
pub(super) fn leading_number(text: &str) -> Option<(u64, &str)> {
    text.starts_with(|c: char| c.is_ascii_digit()).then_some(())?;
    let length = text.bytes().take(24).take_while(|byte| byte.is_ascii_digit() || *byte == b',').count();
    let digits = text[..length].trim_end_matches(',');
    let mut values = digits.bytes().filter(u8::is_ascii_digit).map(|digit| u64::from(digit - b'0'));
    let number = values.try_fold(0_u64, |number, digit| number.checked_mul(10)?.checked_add(digit))?;
    Some((number, &text[digits.len()..]))
}
