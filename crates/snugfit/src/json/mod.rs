//! JSON as spans of the caller's own text, so that whatever is not edited keeps its bytes.
//!
//! `serde_json` words the syntax errors, and the tests hold the scanner to it. Its `Value` is of no
//! use here: it forgets positions, and refuses the lone surrogates that real tool output contains.

mod body;
mod document;
mod render;
mod scanner;
mod splice;
mod splitter;
mod string;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use self::body::Body;
pub(crate) use self::document::{Document, Json};
pub(crate) use self::render::Spacing;
pub(crate) use self::splice::Splice;
pub(crate) use self::splitter::{Extent, Field};
pub(crate) use self::string::unquote;

/// `text` as a JSON string.
pub(crate) fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serialises")
}

/// Where `part`, a slice of `whole`, lies in it.
pub(crate) fn span(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
