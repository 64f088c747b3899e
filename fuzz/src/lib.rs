//! What the fuzz targets share.

use serde::de::IgnoredAny;
use serde_json::Value;

/// How every marker starts.
pub const MARKER: &str = "[snugfit:";

/// The input as text, with each `~` grown into 80 tokens, so that short inputs reach the cuts.
pub fn grown(input: &[u8]) -> String {
    String::from_utf8_lossy(input).replace('~', &"The ferry left pier_7 on time. ".repeat(8))
}

/// Whether `text` is well-formed JSON.
pub fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// `text` as a value, unless it has what only some parsers take, such as half a surrogate pair.
pub fn value(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok()
}

/// The elements of an array, and nothing of any other value.
pub fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A number that follows from the input, for choices that the fuzzer should not have to spell.
pub fn pick(input: &[u8]) -> u64 {
    input.iter().fold(0_u64, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into())) >> 3
}
