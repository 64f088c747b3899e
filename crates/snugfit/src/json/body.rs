use std::ops::Range;

use serde::de::IgnoredAny;

use super::scanner::Node;
use super::splitter::{Content, Field, HISTORY_FIELDS, Scanned, Splitter};
use super::{Document, span};
use crate::cache::Key;
use crate::{Invalid, InvalidKind, MAX_BODY_BYTES};

/// A request split into its fields and the entries of its history, and no deeper.
pub(crate) struct Body<'a> {
    pub text: &'a str,
    /// The fields of the request, less its history and snugfit's options.
    pub fields: Vec<Field<'a>>,
    /// The `snugfit` field.
    pub options: Option<Field<'a>>,
    /// Whether the request stands inside a call to a counting endpoint.
    pub is_wrapped: bool,
    /// The name of the field that holds the history. A bare array has none.
    pub history_field: Option<&'static str>,
    /// The history as written: an array, or a lone entry. Empty if there is none.
    pub history: &'a str,
    pub entries: Vec<&'a str>,
    /// What splitting learnt of each entry.
    scanned: Vec<Scanned>,
    nodes: Vec<Node>,
}

impl<'a> Body<'a> {
    pub fn split(bytes: &'a [u8]) -> Result<Self, Invalid> {
        let text = decode(bytes)?;
        let value = text.trim_ascii();
        let mut body = Self {
            text,
            fields: Vec::new(),
            options: None,
            is_wrapped: false,
            history_field: None,
            history: &text[..0],
            entries: Vec::new(),
            scanned: Vec::new(),
            nodes: Vec::new(),
        };
        let mut splitter = Splitter::new(text);
        if value.starts_with('[') {
            body.set_history(value, splitter.all(Splitter::elements).ok_or_else(|| not_a_request(text))?);
        } else {
            let fields = splitter.all(Splitter::fields).ok_or_else(|| not_a_request(text))?;
            body.take_fields(fields, &mut splitter)?;
        }
        body.nodes = splitter.into_nodes();
        Ok(body)
    }

    fn take_fields(
        &mut self,
        mut fields: Vec<Field<'a>>,
        splitter: &mut Splitter<'a>,
    ) -> Result<(), Invalid> {
        self.options = take(&mut fields, "snugfit")?;
        if let Some(request) = wrapped_request(&fields, splitter) {
            (fields, self.is_wrapped) = (request, true);
            self.options = take(&mut fields, "snugfit")?.or(self.options.take());
        }
        // An object under `input` is no history, but a call to Bedrock's counting endpoint.
        let is_history = |field: &Field<'_>| {
            field.value != "null" && !(field.name == "input" && field.value.starts_with('{'))
        };
        for name in HISTORY_FIELDS {
            if fields.iter().any(|field| field.name == name && is_history(field))
                && let Some(history) = take(&mut fields, name)?
            {
                self.history_field = Some(name);
                self.set_history(history.value, history.content);
                break;
            }
        }
        self.fields = fields;
        Ok(())
    }

    fn set_history(&mut self, history: &'a str, content: Content<'a>) {
        self.history = history;
        (self.entries, self.scanned) = match content {
            Content::Elements(entries, scanned) => (entries, scanned),
            Content::Whole(scanned) => (vec![history], vec![scanned]),
        };
    }

    /// The digest of an entry.
    pub fn key(&self, index: usize) -> Key {
        self.scanned[index].extent.key
    }

    /// Checks that an entry is not nested too deeply.
    pub fn check_nesting(&self, index: usize) -> Result<(), Invalid> {
        Document::check_nesting(self.entry_depth() + self.scanned[index].extent.levels as usize)
    }

    /// An entry's values. It is scanned here only if splitting kept no nodes for it.
    pub fn document(&self, index: usize) -> Result<Document<'_>, Invalid> {
        let Range { start, end } = self.scanned[index].nodes;
        match &self.nodes[start as usize..end as usize] {
            [] => Document::index(self.entries[index], 0),
            nodes => Ok(Document::borrowing(self.text, nodes)),
        }
    }

    pub fn has_list(&self) -> bool {
        self.history.starts_with('[')
    }

    /// How many containers enclose each entry of the history.
    fn entry_depth(&self) -> usize {
        usize::from(self.text.trim_ascii_start().starts_with('{')) + usize::from(self.has_list())
    }

    /// The text from one entry to another, both included.
    pub fn run(&self, first: usize, last: usize) -> &'a str {
        &self.text[span(self.text, self.entries[first]).start..span(self.text, self.entries[last]).end]
    }
}

fn decode(bytes: &[u8]) -> Result<&str, Invalid> {
    if bytes.len() > MAX_BODY_BYTES {
        let why = format!("the request is over the limit of {} MiB", MAX_BODY_BYTES >> 20);
        return Err(Invalid::new(InvalidKind::Limit, "", why));
    }
    let text = simdutf8::compat::from_utf8(bytes).map_err(|error| {
        Invalid::new(InvalidKind::Syntax, format!("byte {}", error.valid_up_to()), "the text is not UTF-8")
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

fn take<'a>(fields: &mut Vec<Field<'a>>, name: &str) -> Result<Option<Field<'a>>, Invalid> {
    let mut named = fields.extract_if(.., |field| field.name == name);
    match (named.next(), named.next()) {
        (field, None) => Ok(field),
        _ => Err(Invalid::shape(name, "the field is given twice")),
    }
}

/// The request inside a call to Gemini's or Bedrock's counting endpoint.
fn wrapped_request<'a>(outer: &[Field<'a>], splitter: &mut Splitter<'a>) -> Option<Vec<Field<'a>>> {
    let mut inside = |fields: &[Field<'a>], name: &str| {
        splitter.fields_of(fields.iter().find(|field| field.name == name)?.value)
    };
    let request = match inside(outer, "input") {
        Some(input) => inside(&input, "converse"),
        None => inside(outer, "generateContentRequest"),
    };
    request.filter(|fields| fields.iter().any(|field| matches!(field.content, Content::Elements(..))))
}

/// Why `text` could not be split.
fn not_a_request(text: &str) -> Invalid {
    if text.trim_ascii().is_empty() {
        return Invalid::new(InvalidKind::Syntax, "", "the input is empty");
    }
    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else {
        return match text.trim_ascii_start().starts_with(['{', '[']) {
            true => Document::too_deep(),
            false => Invalid::shape("", "expected a request object or an array of messages"),
        };
    };
    let at = format!("line {} column {}", error.line(), error.column());
    let message = error.to_string();
    let cause = message.strip_suffix(&format!(" at {at}")).unwrap_or(&message);
    Invalid::new(InvalidKind::Syntax, at, format!("not valid JSON: {cause}"))
}
