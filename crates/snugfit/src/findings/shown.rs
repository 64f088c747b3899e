//! What one output shows about its own completeness, whatever call it answers.

use serde::de::IgnoredAny;

use super::{Sign, envelope, layout, notice, python};
use crate::cache::{Footprint, Key};
use crate::format::scanned::{Kind, Part};
use crate::json::{Document, Json};
use crate::marker;

/// How many wrappers are opened, as when JSON is the text of a part of a printed MCP result.
pub(super) const DEEPEST: usize = 6;
/// A value may follow this many bytes of headers or other preamble.
const PREAMBLE: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Shown {
    pub signs: Vec<Sign>,
    /// Its items, table rows or lines. Unknown once snugfit has shortened it.
    pub rows: Option<u64>,
    /// How many rows it says there are on all pages.
    pub total: Option<u64>,
    /// The digest of the cursor or link that it gives for the next page.
    pub cursor: Option<Key>,
    /// The offset that it gives for the next page.
    pub next_offset: Option<u64>,
    /// Whether it says that nothing follows.
    pub is_last: bool,
}

impl Shown {
    pub fn of_text(text: &str) -> Self {
        let mut shown = Self::default();
        shown.read_text(text, 0);
        shown.allow_for_own_cuts(text);
        shown
    }

    pub fn of_parts(parts: &[Part<'_>]) -> Self {
        let mut shown = Self::default();
        for part in parts {
            match part.kind {
                Kind::Text(value) | Kind::Data(value) if value.is_string() => {
                    shown.read_text(&value.text(), 0)
                }
                Kind::Data(value) => envelope::read(&mut shown, value, 0),
                Kind::Passage => in_search_result(part.node).into_iter().for_each(|sign| shown.add(sign)),
                _ => {}
            }
        }
        for part in parts.iter().filter(|part| matches!(part.kind, Kind::Text(_) | Kind::Data(_))) {
            shown.allow_for_own_cuts(part.node.raw());
        }
        shown
    }

    pub fn add(&mut self, sign: Sign) {
        // One of each kind is enough, and keeps the list short whatever the input.
        if !self.signs.iter().any(|seen| std::mem::discriminant(seen) == std::mem::discriminant(&sign)) {
            self.signs.push(sign);
        }
    }

    /// Of several lists in one output, the longest is taken for its rows.
    pub fn add_rows(&mut self, rows: u64) {
        self.rows = self.rows.max(Some(rows));
    }

    pub fn read_text(&mut self, text: &str, depth: usize) {
        if depth < DEEPEST {
            if let Some(document) = Document::parse(text) {
                return envelope::read(self, document.root(), depth + 1);
            }
            if let Some((inner, is_closed)) = python::text_of_mcp_result(text) {
                if !is_closed {
                    self.add(Sign::Unfinished);
                }
                return self.read_text(&inner, depth + 1);
            }
        }
        notice::read(self, text);
        for sign in [layout::short_of_pages(text), layout::round_size(text)].into_iter().flatten() {
            self.add(sign);
        }
        if depth >= DEEPEST || !self.read_embedded(text, depth) {
            self.add_rows(layout::rows(text));
        }
    }

    /// Reads JSON or a Python literal that has text around it, or no end. Returns whether that gave
    /// the rows.
    fn read_embedded(&mut self, text: &str, depth: usize) -> bool {
        let head = &text.as_bytes()[..text.len().min(PREAMBLE)];
        let mut starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', head).map(|end| end + 1));
        let Some(start) = starts.find(|&start| opens_value(&text[start..])) else { return false };
        let rest = text[start..].trim_end();
        let converted = python::to_json(rest);
        let rest = converted.as_deref().unwrap_or(rest);
        match first_value(rest) {
            // JSON Lines: the rows are lines, and only the last can be cut.
            Ok(value) if opens_value(rest[value.len()..].trim_start()) => {
                let last = rest.rsplit('\n').next().unwrap_or_default();
                if opens_value(last) && first_value(last).is_err_and(|error| error.is_eof()) {
                    self.add(Sign::Unfinished);
                }
                false
            }
            // A small value in a long text is an example or a log line, not the output.
            Ok(value) if value.len() + PREAMBLE / 4 < rest.len() / 2 => false,
            Ok(value) => Document::parse(value)
                .map(|document| envelope::read(self, document.root(), depth + 1))
                .is_some(),
            Err(error) => {
                if error.is_eof() {
                    self.add(Sign::Unfinished);
                }
                false
            }
        }
    }

    /// What snugfit cut is marked already, and leaves the size and the end of the rest meaningless.
    fn allow_for_own_cuts(&mut self, text: &str) {
        if marker::is_in(text) {
            self.rows = None;
            self.signs.retain(|sign| sign.is_paging() && !matches!(sign, Sign::Pages { .. }));
        }
    }
}

impl Footprint for Shown {
    fn footprint(&self) -> usize {
        self.signs.capacity() * size_of::<Sign>()
    }
}

/// Whether `text` starts like a list or an object, and not like `[INFO]` or a block of code.
fn opens_value(text: &str) -> bool {
    let first = |rest: &str| rest.trim_ascii_start().bytes().next();
    match text.as_bytes().first() {
        Some(b'{') => matches!(first(&text[1..]), Some(b'"' | b'\'')),
        Some(b'[') => {
            let after_number = first(
                text[1..].trim_ascii_start().trim_start_matches(|c: char| c.is_ascii_digit() || c == '.'),
            );
            matches!(after_number, Some(b'{' | b'[' | b'(' | b'"' | b'\'' | b','))
        }
        _ => false,
    }
}

fn first_value(text: &str) -> serde_json::Result<&str> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next().transpose()?;
    Ok(&text[..values.byte_offset()])
}

pub(super) fn in_passage(text: &str) -> Vec<Sign> {
    let Shown { mut signs, rows, total, is_last, .. } = Shown::of_text(text);
    // A passage is meant to be an excerpt. Only one that sets out as the whole document falls short.
    signs.retain(|sign| match *sign {
        Sign::Pages { last, .. } => last > 1 && layout::has_first_page(text),
        _ => true,
    });
    let short = rows.zip(total).filter(|(rows, total)| rows < total && !is_last);
    signs.extend(short.map(|(rows, total)| Sign::BelowTotal { rows, total }));
    signs
}

pub(super) fn in_search_result(part: Json<'_>) -> Vec<Sign> {
    // Anthropic's block is the search result, and Bedrock's holds it.
    let blocks = part.get("searchResult").or(part).get("content").elements();
    in_passage(&blocks.map(|block| block.get("text").text()).collect::<Vec<_>>().join("\n"))
}
