use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{span, unquote};
use crate::{Invalid, InvalidKind, MAX_BODY_BYTES};

/// The fields that hold a history in some format, in the order in which they are looked for.
const HISTORY_FIELDS: [&str; 3] = ["messages", "contents", "input"];

/// A request split into its fields and the entries of its history, and no deeper.
pub(crate) struct Body<'a> {
    pub text: &'a str,
    /// The fields of the request, less its history and snugfit's options.
    pub fields: Vec<Field<'a>>,
    /// The `snugfit` field.
    pub options: Option<Field<'a>>,
    /// The name of the field that holds the history. A bare array has none.
    pub history_field: Option<&'static str>,
    /// The history as written: an array, or a lone entry. Empty if there is none.
    pub history: &'a str,
    pub entries: Vec<&'a str>,
}

pub(crate) struct Field<'a> {
    pub name: Cow<'a, str>,
    pub value: &'a str,
    /// The whole member, from its key to the end of its value.
    pub member: &'a str,
    /// The elements, if this is an array that may be the history.
    elements: Option<Vec<&'a str>>,
}

impl<'a> Body<'a> {
    pub fn split(bytes: &'a [u8]) -> Result<Self, Invalid> {
        let text = decode(bytes)?;
        let value = text.trim_ascii();
        let mut body = Self {
            text,
            fields: Vec::new(),
            options: None,
            history_field: None,
            history: &text[..0],
            entries: Vec::new(),
        };
        if value.starts_with('{') {
            body.take_fields(fields(text)?)?;
        } else if value.starts_with('[') {
            body.entries = slices(serde_json::from_str(text).map_err(syntax)?);
            body.history = value;
        } else if value.is_empty() {
            return Err(Invalid::new(InvalidKind::Syntax, "", "the input is empty"));
        } else {
            serde_json::from_str::<&RawValue>(text).map_err(syntax)?;
            return Err(Invalid::shape("", "expected a request object or an array of messages"));
        }
        Ok(body)
    }

    fn take_fields(&mut self, mut fields: Vec<Field<'a>>) -> Result<(), Invalid> {
        if let Some(options) = take(&mut fields, "snugfit")? {
            self.options = Some(options);
        }
        if let Some(request) = wrapped_request(&fields)? {
            return self.take_fields(request);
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
                self.history = history.value;
                self.entries = history.elements.unwrap_or_else(|| vec![history.value]);
                break;
            }
        }
        self.fields = fields;
        Ok(())
    }

    pub fn has_list(&self) -> bool {
        self.history.starts_with('[')
    }

    /// How many containers enclose each entry of the history.
    pub fn entry_depth(&self) -> usize {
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
fn wrapped_request<'a>(outer: &[Field<'a>]) -> Result<Option<Vec<Field<'a>>>, Invalid> {
    let object = |fields: &[Field<'a>], name: &str| {
        fields
            .iter()
            .find(|field| field.name == name && field.value.starts_with('{'))
            .map(|field| field.value)
    };
    let request = match object(outer, "input") {
        Some(input) => object(&fields(input)?, "converse"),
        None => object(outer, "generateContentRequest"),
    };
    let inner = request.map(fields).transpose()?;
    Ok(inner.filter(|inner| inner.iter().any(|field| field.elements.is_some())))
}

fn fields(object: &str) -> Result<Vec<Field<'_>>, Invalid> {
    let mut parser = serde_json::Deserializer::from_str(object);
    let fields = parser.deserialize_map(Fields(object)).map_err(syntax)?;
    parser.end().map_err(syntax)?;
    Ok(fields)
}

fn slices(values: Vec<&RawValue>) -> Vec<&str> {
    values.into_iter().map(RawValue::get).collect()
}

fn syntax(error: serde_json::Error) -> Invalid {
    let at = format!("line {} column {}", error.line(), error.column());
    let message = error.to_string();
    let cause = message.strip_suffix(&format!(" at {at}")).unwrap_or(&message);
    Invalid::new(InvalidKind::Syntax, at, format!("not valid JSON: {cause}"))
}

/// Splits an object, and in the same pass any array that may be its history.
struct Fields<'a>(&'a str);

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Vec<Field<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let Self(text) = self;
        let mut fields = Vec::with_capacity(8);
        while let Some(key) = map.next_key::<&RawValue>()? {
            let name = unquote(key.get());
            let key = span(text, key.get());
            let ahead = text[key.end..].trim_start_matches([' ', '\t', '\r', '\n', ':']);
            let start = text.len() - ahead.len();
            let (end, elements) = if ahead.starts_with('[') && HISTORY_FIELDS.contains(&&*name) {
                let elements = slices(map.next_value()?);
                let last = elements.last().map_or(start + 1, |last| span(text, last).end);
                (text.len() - text[last..].trim_ascii_start().len() + 1, Some(elements))
            } else {
                (start + map.next_value::<&RawValue>()?.get().len(), None)
            };
            fields.push(Field { name, value: &text[start..end], member: &text[key.start..end], elements });
        }
        Ok(fields)
    }
}
