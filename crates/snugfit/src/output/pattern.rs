//! What a search looks for: literal text, however JSON may spell it.

use std::collections::BTreeSet;

use regex::bytes::{Regex, RegexBuilder};

use crate::{Invalid, InvalidKind};

const MOST_CHARACTERS: usize = 200;

pub(super) struct Pattern {
    pub anywhere: Regex,
    /// Does not find `user-42` in `user-421`.
    pub as_word: Regex,
}

impl Pattern {
    pub fn new(search: &str) -> Result<Self, Invalid> {
        let fault = || {
            let why = format!("expected from 1 to {MOST_CHARACTERS} characters of literal text");
            Invalid::new(InvalidKind::Option, "search", why)
        };
        let search = search.trim();
        if search.is_empty() || search.chars().count() > MOST_CHARACTERS {
            return Err(fault());
        }
        let mut body = String::new();
        for word in search.split_whitespace() {
            // JSON may have spaces beside its punctuation, or none.
            let is_loose = word.starts_with(PUNCTUATION) || body.ends_with(SPACES);
            body.push_str(if body.is_empty() || is_loose { "" } else { r"(?:\s|\\[nrt])+" });
            body.extend(word.chars().map(spellings));
        }
        let body = body.trim_start_matches(SPACES).trim_end_matches(SPACES);
        let edge = |is_word: bool| if is_word { r"(?-u:\b)" } else { "" };
        let is_word = |character: char| character.is_ascii_alphanumeric();
        let as_word = [edge(search.starts_with(is_word)), body, edge(search.ends_with(is_word))].concat();
        let build = |pattern| RegexBuilder::new(pattern).case_insensitive(true).build().map_err(|_| fault());
        Ok(Self { anywhere: build(body)?, as_word: build(&as_word)? })
    }
}

const PUNCTUATION: [char; 6] = [':', ',', '{', '}', '[', ']'];
const SPACES: &str = r"\s*";

fn spellings(character: char) -> String {
    let literal = regex::escape(character.encode_utf8(&mut [0; 4]));
    match character {
        '"' | '/' | '\\' => format!(r"\\*{literal}"),
        _ if PUNCTUATION.contains(&character) => [SPACES, &literal, SPACES].concat(),
        // Python escapes all that is not ASCII, and Go the characters that matter in HTML.
        _ if !character.is_ascii() || "<>&'+".contains(character) => {
            let cases: BTreeSet<String> =
                [character.into(), character.to_lowercase().collect(), character.to_uppercase().collect()]
                    .into();
            let escaped = |case: &String| -> String {
                case.encode_utf16().map(|unit| format!(r"\\+u{unit:04x}")).collect()
            };
            format!("(?:{literal}|{})", cases.iter().map(escaped).collect::<Vec<_>>().join("|"))
        }
        _ => literal,
    }
}
