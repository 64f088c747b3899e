use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::unquote;
use crate::{Invalid, InvalidKind, MAX_NESTING};

/// The positions of every value in a JSON text, found in one pass.
pub(crate) struct Document<'a> {
    text: &'a str,
    nodes: Vec<Node>,
}

/// A value or a key. A container's descendants follow it directly.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// This node and its descendants.
    count: u32,
}

impl<'a> Document<'a> {
    /// Indexes text that may or may not be a JSON object or array.
    pub fn parse(text: &'a str) -> Option<Self> {
        let is_container = text.trim_ascii_start().starts_with(['{', '[']);
        let is_json = is_container && u32::try_from(text.len()).is_ok();
        (is_json && serde_json::from_str::<IgnoredAny>(text).is_ok())
            .then(|| Self::index_within(text, usize::MAX))
            .flatten()
    }

    /// Indexes well-formed JSON that stands `depth` levels deep in a body.
    pub fn index(text: &'a str, depth: usize) -> Result<Self, Invalid> {
        Self::index_within(text, MAX_NESTING - depth).ok_or_else(|| {
            Invalid::new(InvalidKind::Limit, "", format!("nested more than {MAX_NESTING} levels deep"))
        })
    }

    fn index_within(text: &'a str, most_levels: usize) -> Option<Self> {
        let bytes = text.as_bytes();
        let mut nodes: Vec<Node> = Vec::with_capacity(32);
        let mut open: Vec<usize> = Vec::new();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => continue,
                b'}' | b']' => {
                    let container = open.pop()?;
                    nodes[container].count = (nodes.len() - container) as u32;
                    nodes[container].end = at as u32;
                    continue;
                }
                b'{' | b'[' if open.len() == most_levels => return None,
                b'{' | b'[' => open.push(nodes.len()),
                b'"' => at = string_end(bytes, at)?,
                _ => {
                    at += bytes[at..]
                        .iter()
                        .take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b))
                        .count()
                }
            }
            nodes.push(Node { start: start as u32, end: at as u32, count: 1 });
        }
        Some(Self { text, nodes })
    }

    pub fn root(&self) -> Json<'_> {
        Json { text: self.text, nodes: &self.nodes }
    }
}

/// The position after the quote that closes the string whose text begins at `from`.
fn string_end(bytes: &[u8], from: usize) -> Option<usize> {
    memchr::memchr_iter(b'"', &bytes[from..]).map(|offset| from + offset).find_map(|quote| {
        let backslashes = bytes[from..quote].iter().rev().take_while(|&&byte| byte == b'\\').count();
        (backslashes % 2 == 0).then_some(quote + 1)
    })
}

/// One value in a [`Document`]. An absent value reads as `null`, so that lookups chain.
#[derive(Clone, Copy, Default)]
pub(crate) struct Json<'a> {
    text: &'a str,
    nodes: &'a [Node],
}

impl<'a> Json<'a> {
    /// The value exactly as it was written. Empty when it is absent.
    pub fn raw(self) -> &'a str {
        self.nodes.first().map_or("", |node| &self.text[node.start as usize..node.end as usize])
    }

    fn first_byte(self) -> u8 {
        self.nodes.first().map_or(b'n', |node| self.text.as_bytes()[node.start as usize])
    }

    pub fn is_null(self) -> bool {
        self.first_byte() == b'n'
    }

    pub fn is_true(self) -> bool {
        self.first_byte() == b't'
    }

    pub fn is_string(self) -> bool {
        self.first_byte() == b'"'
    }

    pub fn is_array(self) -> bool {
        self.first_byte() == b'['
    }

    pub fn is_object(self) -> bool {
        self.first_byte() == b'{'
    }

    /// The kind of value, for error messages.
    pub fn kind(self) -> &'static str {
        match self.first_byte() {
            b'{' => "an object",
            b'[' => "an array",
            b'"' => "a string",
            b't' | b'f' => "a boolean",
            b'n' if self.nodes.is_empty() => "nothing",
            b'n' => "null",
            _ => "a number",
        }
    }

    /// A string's text. Any other value gives an empty one.
    pub fn text(self) -> Cow<'a, str> {
        if self.is_string() { unquote(self.raw()) } else { Cow::Borrowed("") }
    }

    /// A string's text, or any other value as it was written.
    pub fn text_or_raw(self) -> Cow<'a, str> {
        if self.is_string() || self.is_null() { self.text() } else { Cow::Borrowed(self.raw()) }
    }

    pub fn as_u64(self) -> Option<u64> {
        self.raw().parse().ok()
    }

    /// `None` for a value that is null or absent.
    pub fn present(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    /// This value, or `other` if this one is null or absent.
    pub fn or(self, other: Self) -> Self {
        self.present().unwrap_or(other)
    }

    /// An object's member. Of two with one name the last counts, as it does for providers.
    pub fn get(self, name: &str) -> Self {
        self.member(name).map(|(_, value)| value).unwrap_or_default()
    }

    pub fn has(self, name: &str) -> bool {
        !self.get(name).is_null()
    }

    /// The text of a whole member, from its key to the end of its value.
    pub fn member_raw(self, name: &str) -> Option<&'a str> {
        let (key, value) = self.member(name)?;
        Some(&self.text[key.nodes[0].start as usize..value.nodes[0].end as usize])
    }

    fn member(self, name: &str) -> Option<(Self, Self)> {
        self.members().filter(|(key, _)| key.spells(name)).last()
    }

    fn spells(self, name: &str) -> bool {
        let raw = self.raw();
        let inner = &raw[1..raw.len() - 1];
        // An escape takes at least five more bytes than the letter that it stands for.
        inner == name || (inner.len() >= name.len() + 5 && inner.contains('\\') && self.text() == name)
    }

    /// An array's elements. Any other value has none.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.children_if(self.is_array())
    }

    /// An array's elements, or a lone value as the only one.
    pub fn one_or_many(self) -> impl Iterator<Item = Self> {
        self.elements().chain(self.present().filter(|value| !value.is_array()))
    }

    /// An object's keys and values. Any other value has none.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children_if(self.is_object());
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    fn children_if(self, wanted: bool) -> impl Iterator<Item = Self> {
        let mut rest = if wanted { &self.nodes[1..] } else { &[] };
        std::iter::from_fn(move || {
            let (nodes, after) = rest.split_at(rest.first()?.count as usize);
            rest = after;
            Some(Self { text: self.text, nodes })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_spelling() {
        let document =
            Document::parse(r#" {"a\\": [1.0e+2 , "x\\\"]", {}], "\u0062": null, "c":1, "c":2} "#).unwrap();
        let root = document.root();
        let elements: Vec<_> = root.members().next().unwrap().1.elements().map(Json::raw).collect();
        assert_eq!(elements, ["1.0e+2", r#""x\\\"]""#, "{}"]);
        assert_eq!((root.get("b").kind(), root.get("d").get("e").kind()), ("null", "nothing"));
        assert_eq!(root.member_raw("c"), Some(r#""c":2"#));
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
        assert!(Document::index(&nested(MAX_NESTING - 2), 2).is_ok());
        assert!(Document::index(&nested(MAX_NESTING - 1), 2).is_err());
    }
}
