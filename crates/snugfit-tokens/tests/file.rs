//! A user's own `tokenizer.json`.
#![cfg(feature = "tokenizer-json")]

use snugfit_tokens::{TokenizerFile, TokenizerFileError};

const TINY: &str = include_str!("data/tokenizer.json");

fn read(json: &str) -> Result<TokenizerFile, TokenizerFileError> {
    TokenizerFile::from_bytes(json.as_bytes())
}

#[test]
fn text_is_counted_without_padding_truncation_or_special_tokens() {
    let tokenizer = read(TINY).unwrap();
    for (text, tokens) in [("", 0), ("ab", 1), ("ab ab ba", 5), ("<end>", 5), (&" ab".repeat(50_000), 50_000)]
    {
        assert_eq!(tokenizer.count(text), tokens, "{text:.20}");
    }
}

#[test]
fn equality_follows_the_content() {
    assert_eq!(read(TINY), read(&format!("\u{feff}{TINY}")));
    assert_ne!(read(TINY).unwrap(), read(&TINY.replace("<end>", "<eos>")).unwrap());
}

#[test]
fn a_bad_file_is_an_error() {
    assert_eq!(TokenizerFile::from_bytes(b"GGUF\xff"), Err(TokenizerFileError::NotText(4)));
    let (deep, unknown_merge) = ("[".repeat(100_000), TINY.replace(r#"["a", "b"]"#, r#"["x", "y"]"#));
    for json in ["", "[]", r#"{"model_max_length": 8}"#, &TINY[..200], &deep, &unknown_merge] {
        assert!(matches!(read(json), Err(TokenizerFileError::Unusable(_))), "{json:.40}");
    }
}
