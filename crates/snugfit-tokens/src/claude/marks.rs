//! Rewrites normalised text with marks for word boundaries and case, as the pieces are spelled.

use super::Generation;
use super::characters::{Class, class, is_capital, is_variation_selector, takes_boundary};

// Normalising removes control characters, so their bytes are free to serve as marks.
const BEGIN: u8 = 1;
const END: u8 = 2;
const INITIAL_CAPITAL: u8 = 3;
const ALL_CAPITALS: u8 = 4;

/// Shorter words in capitals keep their spelling.
const MIN_CAPITALS: usize = 4;

pub(super) fn starts_with_one_space(text: &str) -> bool {
    text.starts_with(' ') && !text.starts_with("  ")
}

pub(super) fn mark(text: &str, generation: &Generation) -> Vec<u8> {
    let mut marked = Vec::with_capacity(text.len() * 2);
    let mut rest = text;
    let mut previous = "";
    while let Some(first) = rest.chars().next() {
        let before = &text[..text.len() - rest.len()];
        let (run, after) = rest.split_at(run_length(rest, class(first)));
        if class(first) == Class::Word {
            write_word(&mut marked, run, previous == "'" && is_contraction(before, run), generation);
        } else {
            let opens_message = before.is_empty() && generation.follows_space;
            if run == "'" && after.starts_with(|next| class(next) == Class::Word) {
                // An opening quote leaves the space before it as it is.
                marked.extend(opens_message.then_some(b' '));
            } else if (opens_message && first != ' ') || (before.ends_with(' ') && takes_boundary(first)) {
                absorb_space(&mut marked);
                marked.push(BEGIN);
            }
            marked.extend_from_slice(run.as_bytes());
            if starts_with_one_space(after) && run.ends_with(takes_boundary) {
                marked.push(END);
            }
        }
        (previous, rest) = (run, after);
    }
    if text.is_empty() && generation.follows_space {
        marked.push(BEGIN);
    }
    marked
}

fn run_length(text: &str, kind: Class) -> usize {
    let carries_selectors = matches!(kind, Class::Sign | Class::Numeral);
    text.find(|next| class(next) != kind && !(carries_selectors && is_variation_selector(next)))
        .unwrap_or(text.len())
}

/// Whether `word` is the end of an English contraction, given the text up to and including the apostrophe.
fn is_contraction(before: &str, word: &str) -> bool {
    matches!(word, "s" | "t" | "d" | "m" | "ll" | "re" | "ve")
        && !before[..before.len() - 1].ends_with(takes_boundary)
}

/// An end mark followed by a begin mark stands for the one space between them.
fn absorb_space(marked: &mut Vec<u8>) {
    if matches!(marked[..], [.., END, b' ']) {
        marked.pop();
    }
}

fn write_word(marked: &mut Vec<u8>, word: &str, ends_contraction: bool, generation: &Generation) {
    let case = case_mark(word, generation);
    absorb_space(marked);
    marked.extend(case);
    if !ends_contraction {
        marked.push(BEGIN);
    }
    if case.is_none() {
        marked.extend_from_slice(word.as_bytes());
    } else if word.is_ascii() {
        marked.extend(word.bytes().map(|byte| byte.to_ascii_lowercase()));
    } else {
        for letter in word.chars() {
            let lower = if is_plain_capital(letter) {
                letter.to_lowercase().next().unwrap_or(letter)
            } else {
                letter
            };
            marked.extend_from_slice(lower.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
    marked.push(END);
}

/// Dotted İ does not come back from lower case, so it is always spelled out.
fn is_plain_capital(letter: char) -> bool {
    is_capital(letter) && letter != 'İ'
}

fn case_mark(word: &str, generation: &Generation) -> Option<u8> {
    let mut letters = word.chars();
    if !letters.next().is_some_and(is_plain_capital) || word.contains('ẞ') {
        None
    } else if !letters.any(is_plain_capital) {
        Some(INITIAL_CAPITAL)
    } else {
        let is_long = word.chars().count() >= MIN_CAPITALS;
        (generation.marks_capitals && is_long && word.chars().all(is_plain_capital)).then_some(ALL_CAPITALS)
    }
}
