//! Splits long text into chunks whose token counts add up to the count of the whole.
//!
//! A tokenizer cuts text into pieces with a pattern, then merges bytes within each piece. Merging needs
//! tens of bytes of memory for each byte of a piece and more than linear time, so pieces must be bounded.
//!
//! A *seam* is a place between two characters that no piece can span. The embedded patterns never
//! look behind, so the text after a seam splits as it would in the whole. They look ahead only from
//! whitespace that does not end in a line break, and no seam follows that, so the text before it does too.

use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread;

use regex::Regex;

/// The longest run with no end of a word, number or line in it that is still counted exactly: 30 KiB.
// A multiple of 3 and of a large power of 2, so that cuts in a run of one character fall between its tokens
// where possible: digits are grouped in threes, and other repeats mostly merge by doubling.
// From 32 KiB, `tiktoken` would start a pool of threads that outlives the call, and reads the environment.
pub const MAX_UNBROKEN_BYTES: usize = 30 << 10;

/// Matches the two characters around a seam.
static SEAM: LazyLock<Regex> = LazyLock::new(|| {
    let pairs = [
        // Whitespace can open a piece, but only line breaks can trail other characters in one.
        r"\S[^\S\r\n]",
        // A word goes on only with letters, combining marks or a contraction. Kimi and DeepSeek also keep
        // runs of Han and kana together, and those scripts have their own numerals and signs.
        r"\p{L}[^\p{L}\p{M}'\p{Han}\x{3040}-\x{30FF}]",
        // Digits share a piece with nothing else.
        r"[\p{N}--\p{Han}]\P{N}",
        r"[^\s\p{N}][\p{N}--\p{Han}]",
        // A line break is followed in its piece only by whitespace or, in o200k, by slashes.
        r"[\r\n][^\s/]",
    ];
    Regex::new(&pairs.join("|")).expect("the pattern is valid")
});

/// Counting less than this takes about as long as starting a thread and warming its tokenizer.
pub const TWO_THREADS_FROM_BYTES: usize = 256 << 10;

/// The sum of `count` over the chunks of `text`. A second thread takes half of a long one.
pub(crate) fn sum(text: &str, count: impl Fn(&str) -> usize + Sync) -> usize {
    let chunks = split(text, MAX_UNBROKEN_BYTES);
    if text.len() < TWO_THREADS_FROM_BYTES {
        return sum_in_turn(chunks, &count);
    }
    let chunks: Vec<&str> = chunks.collect();
    let (first, second) = chunks.split_at(chunks.len() / 2);
    let [first, second] = [first, second].map(|half| || sum_in_turn(half.iter().copied(), &count));
    thread::scope(|scope| match thread::Builder::new().spawn_scoped(scope, second) {
        Ok(helper) => first() + helper.join().unwrap_or_else(|panic| resume_unwind(panic)),
        Err(_) => first() + second(),
    })
}

fn sum_in_turn<'t>(chunks: impl Iterator<Item = &'t str>, count: impl Fn(&str) -> usize) -> usize {
    // Padding is the slowest text to merge, and it yields the same chunk over and over.
    let mut previous = ("", 0);
    let counts = chunks.map(|chunk| {
        if chunk != previous.0 {
            previous = (chunk, count(chunk));
        }
        previous.1
    });
    counts.sum()
}

/// Chunks of at most `max_bytes`, which must hold any one character. Each ends at a seam if it has one.
fn split(mut text: &str, max_bytes: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = if text.len() <= max_bytes { text.len() } else { chunk_end(text, max_bytes) };
        let (chunk, rest) = text.split_at(end);
        text = rest;
        (!chunk.is_empty()).then_some(chunk)
    })
}

fn chunk_end(text: &str, max_bytes: usize) -> usize {
    let window = &text[..text.floor_char_boundary(max_bytes)];
    // Ordinary text has a seam every few bytes, so the first search reads next to nothing.
    let late = window.floor_char_boundary(max_bytes / 2);
    let pair = SEAM.find_at(window, late).or_else(|| SEAM.find_iter(window).last());
    pair.map_or(window.len(), |pair| window.ceil_char_boundary(pair.start() + 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Tokenizer;

    /// One or more characters from every class that the patterns tell apart.
    const ALPHABET: &str = "astlAS'' \t\u{a0}\u{2028}\r\n\n/.-_17٣½Ⅷ中〇⺀ア・ーǅʰ\u{301}\u{93e}。😀\0";

    #[test]
    fn cutting_at_any_seam_leaves_the_tokens_as_they_are() {
        let alphabet: Vec<char> = ALPHABET.chars().collect();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut seams = 0;
        for tokenizer in Tokenizer::ALL {
            let Some(encoding) = tiktoken::get_encoding(tokenizer.name()) else { continue };
            for _ in 0..10_000 {
                let text: String = (0..10).filter_map(|_| rng.choice(&alphabet)).collect();
                let whole = encoding.encode(&text);
                for (start, first) in text.char_indices() {
                    if SEAM.find_at(&text, start).is_some_and(|pair| pair.start() == start) {
                        let (left, right) = text.split_at(start + first.len_utf8());
                        let parts = [encoding.encode(left), encoding.encode(right)];
                        assert_eq!(parts.concat(), whole, "{tokenizer:?}: {left:?} | {right:?}");
                        seams += 1;
                    }
                }
            }
        }
        assert!(seams > 20_000, "only {seams} seams were tried");
    }

    #[test]
    fn only_a_run_longer_than_a_chunk_is_cut_inside() {
        let chunks = |text| split(text, 8).collect::<Vec<_>>();
        assert_eq!(chunks("a bcdefg hi"), ["a", " bcdefg", " hi"]);
        assert_eq!(chunks("a bcdefghijk"), ["a", " bcdefgh", "ijk"]);
        assert_eq!(chunks("中中中中中"), ["中中", "中中", "中"]);
        assert!(chunks("").is_empty());
    }
}
