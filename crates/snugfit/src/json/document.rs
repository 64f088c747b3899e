use std::borrow::Cow;
use std::cell::OnceCell;

use super::scanner::{Node, Scanner};
use super::unquote;
use crate::{Invalid, InvalidKind, MAX_NESTING};

/// The positions of every value in a JSON text, found in one pass.
pub(crate) struct Document<'a> {
    text: &'a str,
    nodes: Cow<'a, [Node]>,
    decoded: Decoded,
}

/// The first few long strings that had escapes, by position. Pricing, findings and edits each read them.
type Decoded = [OnceCell<(u32, String)>; 4];

impl<'a> Document<'a> {
    /// Indexes text that may or may not be a JSON object or array.
    pub fn parse(text: &'a str) -> Option<Self> {
        text.trim_ascii_start().starts_with(['{', '[']).then(|| Some(Self::scan(text)?.0))?
    }

    /// Indexes JSON that stands `depth` levels deep in a body.
    pub fn index(text: &'a str, depth: usize) -> Result<Self, Invalid> {
        let (document, levels) =
            Self::scan(text).ok_or_else(|| Invalid::new(InvalidKind::Syntax, "", "not valid JSON"))?;
        Self::check_nesting(depth + levels).map(|()| document)
    }

    pub(super) fn borrowing(text: &'a str, nodes: &'a [Node]) -> Self {
        Self { text, nodes: Cow::Borrowed(nodes), decoded: Decoded::default() }
    }

    pub(super) fn check_nesting(levels: usize) -> Result<(), Invalid> {
        if levels > MAX_NESTING { Err(Self::too_deep()) } else { Ok(()) }
    }

    pub(super) fn too_deep() -> Invalid {
        Invalid::new(InvalidKind::Limit, "", format!("nested more than {MAX_NESTING} levels deep"))
    }

    fn scan(text: &'a str) -> Option<(Self, usize)> {
        u32::try_from(text.len()).ok()?;
        let mut scanner = Scanner::new(text);
        let levels = scanner.value()?;
        scanner.finish()?;
        Some((Self { text, nodes: Cow::Owned(scanner.nodes), decoded: Decoded::default() }, levels))
    }

    pub fn root(&self) -> Json<'_> {
        Json { text: self.text, nodes: &self.nodes, decoded: Some(&self.decoded) }
    }
}

/// One value in a [`Document`]. An absent value reads as `null`, so that lookups chain.
#[derive(Clone, Copy, Default)]
pub(crate) struct Json<'a> {
    text: &'a str,
    nodes: &'a [Node],
    decoded: Option<&'a Decoded>,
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
        const LONG: usize = 96;
        if !self.is_string() {
            return Cow::Borrowed("");
        }
        let (raw, start) = (self.raw(), self.nodes[0].start);
        let mut slots = self.decoded.filter(|_| raw.len() >= LONG).into_iter().flatten();
        let Some(slot) = slots.find(|slot| slot.get().is_none_or(|(at, _)| *at == start)) else {
            return unquote(raw);
        };
        match slot.get().ok_or_else(|| unquote(raw)) {
            Ok((_, text)) => Cow::Borrowed(text),
            Err(Cow::Owned(text)) => Cow::Borrowed(&slot.get_or_init(|| (start, text)).1),
            Err(unescaped) => unescaped,
        }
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

    #[inline]
    fn spells(self, name: &str) -> bool {
        let key = self.nodes[0];
        let inner = &self.text.as_bytes()[key.start as usize + 1..key.end as usize - 1];
        // An escape takes at least five more bytes than the letter that it stands for.
        inner == name.as_bytes()
            || (inner.len() >= name.len() + 5 && inner.contains(&b'\\') && self.text() == name)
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
            Some(Self { nodes, ..self })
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
    fn long_strings_read_the_same_each_time() {
        let texts: Vec<String> = (0..6).map(|number| format!("line {number}\n").repeat(20)).collect();
        let json = serde_json::to_string(&texts).unwrap();
        let document = Document::parse(&json).unwrap();
        for _ in 0..2 {
            assert_eq!(document.root().elements().map(Json::text).collect::<Vec<_>>(), texts);
        }
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
        assert!(Document::index(&nested(MAX_NESTING - 2), 2).is_ok());
        assert!(Document::index(&nested(MAX_NESTING - 1), 2).is_err());
    }
}
