//! The scanner against `serde_json`, on texts that are well-formed or nearly so.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Body, Document, Json, unquote};
use crate::InvalidKind;

const IN_STRINGS: [&str; 16] = [
    "a",
    "word ",
    "n",
    "u",
    "é",
    "😀",
    "]}",
    r#"\""#,
    r"\\",
    r"\\\\",
    r"\n",
    r"\t\r",
    r"\/",
    r"\b\f",
    r"\u00e9",
    r"\uD83D\ude00",
];
const LITERALS: [&str; 8] = ["null", "true", "false", "0", "-0.5", "120", "1e9", "2.5E-3"];
const DAMAGE: [&str; 20] = [
    "", "\"", "\\", ",", ":", "{", "}", "[", "]", "0", "-", "+", ".", "e", "\n", "\u{c}", "\0", "\u{1f}",
    r"\u1", " ",
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    fn pick(&mut self, from: &[&'static str]) -> &'static str {
        from[self.below(from.len())]
    }

    fn several(&mut self, most: usize, separator: &str, mut make: impl FnMut(&mut Self) -> String) -> String {
        (0..self.below(most + 1)).map(|_| make(self)).collect::<Vec<_>>().join(separator)
    }

    fn string(&mut self) -> String {
        format!("\"{}\"", self.several(40, "", |dice| dice.pick(&IN_STRINGS).into()))
    }

    fn value(&mut self, levels: usize) -> String {
        match self.below(if levels == 0 { 2 } else { 4 }) {
            0 => self.pick(&LITERALS).into(),
            1 => self.string(),
            2 => format!("[{}]", self.several(3, " ,", |dice| dice.value(levels - 1))),
            _ => {
                let member = |dice: &mut Self| format!("{}: {}", dice.string(), dice.value(levels - 1));
                format!("{{{}\n}}", self.several(3, ",", member))
            }
        }
    }

    fn request(&mut self) -> String {
        format!(r#"{{"a":{},"messages": [{}]}}"#, self.value(1), self.several(4, ",", |dice| dice.value(2)))
    }

    fn damage(&mut self, text: &str) -> String {
        let start = text.floor_char_boundary(1 + self.below(text.len()));
        let length = [0, 1, 1, text.len()][self.below(4)];
        [&text[..start], self.pick(&DAMAGE), &text[text.ceil_char_boundary(start + length)..]].concat()
    }
}

fn to_value(json: Json<'_>) -> Value {
    match json.kind() {
        "an object" => json.members().map(|(key, value)| (key.text(), to_value(value))).collect(),
        "an array" => json.elements().map(to_value).collect(),
        "a string" => json.text().into(),
        _ => serde_json::from_str(json.raw()).unwrap(),
    }
}

#[test]
fn entries_read_as_serde_reads_them_whether_new_or_remembered() {
    let mut dice = Dice(1);
    for _ in 0..1000 {
        let text = dice.request();
        let expected: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(to_value(Document::parse(&text).unwrap().root()), expected, "{text}");
        for _ in 0..2 {
            let body = Body::split(text.as_bytes()).unwrap();
            let entry = |index| to_value(body.document(index).unwrap().root());
            assert_eq!((0..body.entries.len()).map(entry).collect::<Value>(), expected["messages"], "{text}");
        }
    }
}

#[test]
fn a_damaged_copy_of_a_remembered_request_is_well_formed_just_when_serde_says_so() {
    let mut dice = Dice(2);
    for _ in 0..1000 {
        let whole = dice.request();
        for _ in 0..10 {
            Body::split(whole.as_bytes()).unwrap();
            let text = dice.damage(&whole);
            let expected = serde_json::from_str::<IgnoredAny>(&text).is_ok();
            assert_eq!(Document::parse(&text).is_some(), expected, "{text}");
            let refusal = Body::split(text.as_bytes()).err().map(|invalid| invalid.kind);
            assert_eq!(refusal != Some(InvalidKind::Syntax), expected, "{text}");
        }
    }
}

#[test]
fn a_lone_surrogate_is_one_replacement_character() {
    let text = unquote(r#""a\ud83d b \ude00\ud83d\ude00\ud83d\n\ud83d""#);
    assert_eq!(text, "a\u{fffd} b \u{fffd}😀\u{fffd}\n\u{fffd}");
}

#[test]
fn endless_nesting_is_refused_without_being_indexed() {
    let levels = 2 * super::scanner::MOST_LEVELS;
    let text = "[".repeat(levels) + &"]".repeat(levels);
    assert!(Document::parse(&text).is_none());
    assert_eq!(Body::split(text.as_bytes()).err().map(|invalid| invalid.kind), Some(InvalidKind::Limit));
}
