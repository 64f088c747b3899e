//! JSON read as slices of its line, so that whatever is not edited keeps its bytes.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

/// One well-formed JSON value.
#[derive(Clone, Copy)]
pub(super) struct Raw<'a>(&'a str);

/// An object's members in order. Any other value has none.
#[derive(Default)]
pub(super) struct Members<'a>(pub Vec<(Raw<'a>, Raw<'a>)>);

impl<'a> Raw<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self::of)
    }

    fn of(value: &'a RawValue) -> Self {
        Self(value.get())
    }

    pub fn json(self) -> &'a str {
        self.0
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn members(self) -> Members<'a> {
        if !self.is_object() {
            return Members::default();
        }
        Deserializer::from_str(self.0).deserialize_map(Members::default()).unwrap_or_default()
    }

    pub fn elements(self) -> Option<Vec<Self>> {
        let elements = self.0.starts_with('[').then(|| serde_json::from_str::<Vec<&RawValue>>(self.0))?;
        Some(elements.ok()?.into_iter().map(Self::of).collect())
    }

    /// A string's text. It is read as bytes, the only way in which `serde_json` accepts a lone surrogate.
    pub fn text(self) -> Option<String> {
        self.0.starts_with('"').then(|| Deserializer::from_str(self.0).deserialize_bytes(LossyText).ok())?
    }

    /// The value for a validator, unless it is nested too deeply or has a number out of range.
    pub fn value(self) -> Option<Value> {
        self.value_within(snugfit::MAX_NESTING)
    }

    fn value_within(self, depth: usize) -> Option<Value> {
        if let Ok(value) = serde_json::from_str(self.0) {
            return Some(value);
        }
        let depth = depth.checked_sub(1)?;
        if let Some(elements) = self.elements() {
            elements.into_iter().map(|element| element.value_within(depth)).collect()
        } else if self.is_object() {
            let member = |(key, value): (Self, Self)| Some((key.text()?, value.value_within(depth)?));
            self.members().0.into_iter().map(member).collect::<Option<_>>().map(Value::Object)
        } else {
            self.text().map(Value::String)
        }
    }
}

impl<'a> Members<'a> {
    /// Of repeated keys the last counts, as in JavaScript and Python.
    pub fn get(&self, name: &str) -> Option<Raw<'a>> {
        let is_named = |key: Raw| match key.0.contains('\\') {
            true => key.text().as_deref() == Some(name),
            false => key.0.trim_matches('"') == name,
        };
        self.0.iter().rev().find(|(key, _)| is_named(*key)).map(|(_, value)| *value)
    }

    /// Like `get`, but null counts as absent.
    pub fn present(&self, name: &str) -> Option<Raw<'a>> {
        self.get(name).filter(|value| value.0 != "null")
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.text()
    }

    pub fn object(&self, name: &str) -> Members<'a> {
        self.get(name).map(Raw::members).unwrap_or_default()
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.0.push((Raw::of(key), Raw::of(value)));
        }
        Ok(self)
    }
}

struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// Changes to parts of one text. They must not overlap.
pub(super) struct Edits<'a> {
    whole: &'a str,
    changes: Vec<(Range<usize>, String)>,
}

impl<'a> Edits<'a> {
    pub fn new(whole: &'a str) -> Self {
        Self { whole, changes: Vec::new() }
    }

    pub fn replace(&mut self, part: Raw<'a>, json: String) {
        self.changes.push((self.span(part), json));
    }

    /// Adds a last member to an object, or a last element to an array.
    pub fn append(&mut self, container: Raw<'a>, json: &str) {
        let is_empty = container.0[1..].trim_start().len() == 1;
        let end = self.span(container).end - 1;
        self.changes.push((end..end, format!("{}{json}", if is_empty { "" } else { "," })));
    }

    /// The edited text, or `None` if there is no change.
    pub fn apply(mut self) -> Option<String> {
        if self.changes.is_empty() {
            return None;
        }
        self.changes.sort_by_key(|(span, _)| span.start);
        let (mut edited, mut copied) = (String::new(), 0);
        for (span, json) in &self.changes {
            edited.extend([&self.whole[copied..span.start], json]);
            copied = span.end;
        }
        Some(edited + &self.whole[copied..])
    }

    fn span(&self, part: Raw) -> Range<usize> {
        let start = part.0.as_ptr().addr() - self.whole.as_ptr().addr();
        start..start + part.0.len()
    }
}

pub(super) fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

pub(super) fn array(elements: &[String]) -> String {
    format!("[{}]", elements.join(","))
}
