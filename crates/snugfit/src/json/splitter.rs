//! Splits a request into fields and entries, stepping over those that an earlier request held.

use std::borrow::Cow;
use std::ops::Range;

use super::scanner::{Node, Scanner};
use super::unquote;
use crate::cache::{self, Footprint, Key};

/// The fields that hold a history in some format, in the order in which they are looked for.
pub(super) const HISTORY_FIELDS: [&str; 3] = ["messages", "contents", "input"];
/// How much of a value is read to guess which one it is. Shorter values are always scanned.
const OPENING_BYTES: usize = 64;

pub(crate) struct Field<'a> {
    pub name: Cow<'a, str>,
    pub value: &'a str,
    /// The whole member, from its key to the end of its value.
    pub member: &'a str,
    pub(super) content: Content<'a>,
}

pub(super) enum Content<'a> {
    Whole(Scanned),
    /// An array that may be the history.
    Elements(Vec<&'a str>, Vec<Scanned>),
}

/// What splitting learns of a value.
pub(super) struct Scanned {
    pub extent: Extent,
    /// Its place among the splitter's nodes. Empty if it was stepped over, or is short.
    pub nodes: Range<u32>,
}

/// What it takes to know a well-formed value again without scanning it.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(super) key: Key,
    bytes: u32,
    pub(super) levels: u32,
}

impl Footprint for Extent {
    fn footprint(&self) -> usize {
        size_of::<Self>()
    }
}

impl Field<'_> {
    /// The digest of its name and value.
    pub fn key(&self) -> Key {
        match &self.content {
            Content::Whole(value) => value.extent.key.within(Key::of(self.name.as_bytes())),
            Content::Elements(..) => Key::of(self.member.as_bytes()),
        }
    }
}

/// Its methods give `None` where the text is malformed.
pub(super) struct Splitter<'a> {
    text: &'a str,
    scanner: Scanner<'a>,
    /// How many more bytes may be hashed for wrong guesses. It keeps the time linear.
    allowance: usize,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, scanner: Scanner::new(text), allowance: text.len() }
    }

    /// The whole text, read with `read`.
    pub fn all<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let all = read(self)?;
        self.scanner.finish().map(|()| all)
    }

    pub fn into_nodes(self) -> Vec<Node> {
        self.scanner.nodes
    }

    /// The fields of an object that has been read as a whole.
    pub fn fields_of(&mut self, object: &str) -> Option<Vec<Field<'a>>> {
        self.scanner.at = super::span(self.text, object).start;
        self.fields()
    }

    pub fn fields(&mut self) -> Option<Vec<Field<'a>>> {
        self.scanner.take(b'{')?;
        let mut fields = Vec::with_capacity(8);
        while self.scanner.has_child(b'}', fields.is_empty())? {
            let key = self.scanner.key()?;
            let name = unquote(&self.text[key.start as usize..key.end as usize]);
            let is_list = self.scanner.peek()? == b'[' && HISTORY_FIELDS.contains(&&*name);
            let start = self.scanner.at;
            let content =
                if is_list { self.elements()? } else { Content::Whole(self.value(Key::default())?) };
            let [value, member] = [start, key.start as usize].map(|from| &self.text[from..self.scanner.at]);
            fields.push(Field { name, value, member, content });
        }
        Some(fields)
    }

    pub fn elements(&mut self) -> Option<Content<'a>> {
        self.scanner.take(b'[')?;
        let (mut texts, mut values) = (Vec::with_capacity(16), Vec::with_capacity(16));
        let mut previous = Key::default();
        while self.scanner.has_child(b']', texts.is_empty())? {
            let value = self.value(previous)?;
            previous = value.extent.key;
            texts.push(&self.text[self.scanner.at - value.extent.bytes as usize..self.scanner.at]);
            values.push(value);
        }
        Some(Content::Elements(texts, values))
    }

    /// Reads a value. What came `before` it and how it opens suggest where it ends, and its digest
    /// confirms that, which is several times as fast as a scan.
    fn value(&mut self, before: Key) -> Option<Scanned> {
        // A number may go on where a remembered one ended.
        let is_delimited = matches!(self.scanner.peek()?, b'{' | b'[' | b'"');
        let (start, first_node) = (self.scanner.at, self.scanner.nodes.len());
        let ahead = &self.text.as_bytes()[start..];
        let hint = ahead.get(..OPENING_BYTES).filter(|_| is_delimited);
        let hint = hint.map(|opening| Key::of(opening).within(before));
        if let Some(extent) = hint.and_then(|hint| self.recognise(hint, ahead)) {
            self.scanner.at += extent.bytes as usize;
            return Some(Scanned { extent, nodes: 0..0 });
        }
        let levels = self.scanner.value()? as u32;
        let bytes = self.scanner.at - start;
        let extent = Extent { key: Key::of(&ahead[..bytes]), bytes: bytes as u32, levels };
        if bytes < OPENING_BYTES {
            // Its nodes would outweigh it, and scanning it again takes next to nothing.
            self.scanner.nodes.truncate(first_node);
        } else if let Some(hint) = hint {
            cache::EXTENTS.insert(hint, extent);
        }
        Some(Scanned { extent, nodes: first_node as u32..self.scanner.nodes.len() as u32 })
    }

    fn recognise(&mut self, hint: Key, ahead: &[u8]) -> Option<Extent> {
        let extent = cache::EXTENTS.get(hint)?;
        let guess = ahead.get(..extent.bytes as usize).filter(|guess| guess.len() <= self.allowance)?;
        if Key::of(guess) == extent.key {
            return Some(extent);
        }
        self.allowance -= guess.len();
        None
    }
}
