//! JSON as spans of the caller's own text, so that whatever is not edited keeps its bytes.
//!
//! `serde_json` decides what is well-formed and decodes strings. Its `Value` is of no use here: it
//! forgets positions, and refuses the lone surrogates that real tool output contains.

mod body;
mod document;
mod splice;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::Deserializer;
use serde::de::Visitor;

pub(crate) use self::body::{Body, Field};
pub(crate) use self::document::{Document, Json};
pub(crate) use self::splice::Splice;

/// `text` as a JSON string.
pub(crate) fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serialises")
}

/// The text of a well-formed JSON string. A lone surrogate becomes U+FFFD.
pub(crate) fn unquote(quoted: &str) -> Cow<'_, str> {
    let inner = &quoted[1..quoted.len() - 1];
    if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
        return Cow::Borrowed(inner);
    }
    let decoded = serde_json::Deserializer::from_str(quoted).deserialize_bytes(Wtf8);
    Cow::Owned(decoded.unwrap_or_default())
}

/// Where `part`, a slice of `whole`, lies in it.
pub(crate) fn span(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// Reads a string as bytes, the one way in which `serde_json` lets surrogates through.
struct Wtf8;

impl Visitor<'_> for Wtf8 {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
            return Ok(text.to_owned());
        }
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            // A surrogate is three invalid bytes, of which only the first is 0xED.
            if chunk.invalid().first() == Some(&0xED) {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_surrogate_is_one_replacement_character() {
        assert_eq!(unquote(r#""a\ud83d b \ude00\ud83d\ude00\n""#), "a\u{fffd} b \u{fffd}😀\n");
    }
}
