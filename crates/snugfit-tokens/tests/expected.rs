//! Counts agree with `ctok` and `sentencepiece`, as recorded by `scripts/vocabularies.py`.

use snugfit_tokens::{MAX_UNBROKEN_BYTES, Tokenizer};

const RECORDED: [Tokenizer; 3] = [Tokenizer::Claude3, Tokenizer::Claude47, Tokenizer::Gemini];

#[test]
fn counts_equal_the_recorded_ones_and_estimates_are_not_lower_in_all() {
    let mut totals = [(0, 0); 3];
    for line in include_str!("data/counts.jsonl").lines() {
        let (claude3, claude47, gemini, text): (usize, usize, usize, String) =
            serde_json::from_str(line).unwrap();
        for ((tokenizer, expected), total) in
            RECORDED.into_iter().zip([claude3, claude47, gemini]).zip(&mut totals)
        {
            let count = tokenizer.count(&text);
            assert!(count == expected || !tokenizer.is_embedded(), "{tokenizer:?}: {count} for {line}");
            *total = (total.0 + count, total.1 + expected);
        }
    }
    assert!(totals.iter().all(|(count, expected)| count >= expected), "{totals:?}");
}

#[test]
fn empty_text_is_free_and_special_tokens_are_text() {
    for tokenizer in Tokenizer::ALL {
        assert_eq!(tokenizer.count(""), 0);
        for special in ["<start_of_turn>", "<|endoftext|>", "<|im_start|>", "<|eot_id|>", "<unused12>"] {
            assert!(tokenizer.count(special) > 2, "{tokenizer:?} {special}");
        }
    }
}

#[test]
fn cuts_in_long_text_move_the_count_by_two_tokens_at_most() {
    let sentence = " and so it goes, 12 times over";
    let repeats = 3 * MAX_UNBROKEN_BYTES / sentence.len();
    for tokenizer in RECORDED.into_iter().filter(|tokenizer| tokenizer.is_embedded()) {
        let count = |times: usize| tokenizer.count(&sentence.repeat(times));
        let expected = count(1) + (count(2) - count(1)) * (repeats - 1);
        assert!(count(repeats).abs_diff(expected) <= 2 * 5, "{tokenizer:?}");
    }
}

#[test]
fn any_characters_can_be_counted() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3_000 {
        let limit = ['\u{7f}', '\u{3100}', char::MAX][rng.usize(..3)];
        let text: String = (0..12).map(|_| rng.char(..=limit)).chain(['x']).collect();
        for tokenizer in RECORDED {
            assert!((1..=4 * text.len()).contains(&tokenizer.count(&text)), "{tokenizer:?} {text:?}");
        }
    }
}
