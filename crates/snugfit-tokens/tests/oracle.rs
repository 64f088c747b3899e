//! Counts agree with tiktoken-rs, an independent implementation.

use fastrand::Rng;
use snugfit_tokens::{MAX_UNBROKEN_BYTES, Tokenizer};

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "the", " quick", "Brown", "HTTPServer", "snake_case", "don't", "I'LL", "'s", "'ſ", "'", "7", "2048", "3.14159",
    " ", "  ", "\t", "\n", "\r\n", "\n\n", " \n", "\u{a0}", "\u{3000}", "\u{85}", "\u{b}", "\u{1c}", "\0", "/", "//",
    ".", ",", "{\"id\":", "\"}", "-->", "https://example.com/a?b=1", "<|endoftext|>", "中文", "。", "こんにちは",
    "한국어", "Привет", "مرحبا", "٣٤", "हिन्दी", "ไทย", "é", "e\u{301}", "ǅ", "½", "😀", "👩‍💻", "\u{fffd}",
];

fn text(rng: &mut Rng, fragments: usize) -> String {
    (0..fragments).filter_map(|_| rng.choice(FRAGMENTS).copied()).collect()
}

fn assert_within(tolerance: usize, text: &str) {
    let oracles = [
        (Tokenizer::O200k, tiktoken_rs::o200k_base_singleton()),
        (Tokenizer::Cl100k, tiktoken_rs::cl100k_base_singleton()),
    ];
    for (tokenizer, oracle) in oracles {
        let (ours, theirs) = (tokenizer.count(text), oracle.encode_ordinary(text).len());
        let opening = &text[..text.floor_char_boundary(200)];
        assert!(ours.abs_diff(theirs) <= tolerance, "{tokenizer:?}: {ours}, not {theirs}, for {opening:?}");
    }
}

#[test]
fn short_text_is_exact() {
    let mut rng = Rng::with_seed(2);
    for round in 0..10_000 {
        assert_within(0, &text(&mut rng, round % 16));
    }
}

#[test]
fn text_of_many_chunks_is_exact() {
    let text = text(&mut Rng::with_seed(3), 100_000);
    assert!(text.len() > 8 * MAX_UNBROKEN_BYTES);
    assert_within(0, &text);
    assert_within(0, &"the same line again\n".repeat(20_000));
}

#[test]
fn a_run_below_the_limit_is_exact_wherever_it_starts() {
    let mut rng = Rng::with_seed(4);
    for lead in [1, 3_000, 9_000] {
        let run: String = (0..MAX_UNBROKEN_BYTES - 8).map(|_| rng.lowercase()).collect();
        assert_within(0, &format!("{} end {run} {}", text(&mut rng, lead), text(&mut rng, 100)));
    }
}

#[test]
fn each_cut_in_a_longer_run_moves_the_count_by_a_few_tokens_at_most() {
    let (cuts, mut rng) = (2, Rng::with_seed(5));
    let bytes = cuts * MAX_UNBROKEN_BYTES + 1_000;
    for unit in ["a", " ", "\n", "=", "7", "中", "😀", "abcde"] {
        assert_within(3 * cuts, &unit.repeat(bytes / unit.len()));
    }
    assert_within(3 * cuts, &(0..bytes).map(|_| rng.lowercase()).collect::<String>());
}
