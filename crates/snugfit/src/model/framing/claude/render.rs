//! Tools, schemas and calls as Claude reads them. JSON is spelled as Python's `json.dumps` spells it.

use std::fmt::Write;

use crate::format::scanned::{Call, Tool};
use crate::json::{Json, Spacing, quote};

/// The namespace of the elements in a call.
const NAMESPACE: &str = "antml";

pub(super) fn tool(tool: &Tool<'_>) -> String {
    let mut output = String::from("<function>{");
    if !tool.description.text().is_empty() {
        let _ = write!(output, "\"description\": {}, ", quote(&tool.description.text()));
    }
    let _ = write!(output, "\"name\": {}, \"parameters\": ", quote(&tool.name.text()));
    sorted(tool.schema, &mut output);
    output.push_str("}</function>\n");
    ascii(output)
}

pub(super) fn response_schema(schema: Json<'_>) -> String {
    let mut output = String::new();
    indented(schema, "\n", &mut output);
    ascii(output)
}

pub(super) fn call(call: &Call<'_>) -> String {
    let mut output = format!("<{NAMESPACE}:invoke name=\"{}\">\n", call.name.text());
    let mut parameter = |name: &str, value: Json<'_>| {
        let value = if value.is_string() { value.text() } else { value.render(Spacing::Spaced).into() };
        let _ = writeln!(output, "<{NAMESPACE}:parameter name=\"{name}\">{value}</{NAMESPACE}:parameter>");
    };
    call.arguments.unwrapped(|arguments| {
        if arguments.is_object() || arguments.is_null() {
            arguments.members().for_each(|(name, value)| parameter(&name.text(), value));
        } else {
            parameter("input", arguments);
        }
    });
    let _ = writeln!(output, "</{NAMESPACE}:invoke>");
    output
}

/// On one line, with keys in order.
fn sorted(value: Json<'_>, output: &mut String) {
    let Some((open, close)) = brackets(value) else { return output.push_str(&value.render(Spacing::Spaced)) };
    let mut children: Vec<_> = children(value).collect();
    children.sort_by_cached_key(|(key, _)| key.text());
    output.push(open);
    for (index, (key, child)) in children.into_iter().enumerate() {
        output.push_str(if index == 0 { "" } else { ", " });
        label(key, output);
        sorted(child, output);
    }
    output.push(close);
}

/// With a line for each member and element. `newline` starts a line at the value's own depth.
fn indented(value: Json<'_>, newline: &str, output: &mut String) {
    let Some((open, close)) = brackets(value) else { return output.push_str(&value.render(Spacing::Spaced)) };
    let inner = format!("{newline}  ");
    output.push(open);
    for (index, (key, child)) in children(value).enumerate() {
        output.push_str(if index == 0 { "" } else { "," });
        output.push_str(&inner);
        label(key, output);
        indented(child, &inner, output);
    }
    if children(value).next().is_some() {
        output.push_str(newline);
    }
    output.push(close);
}

fn brackets(value: Json<'_>) -> Option<(char, char)> {
    value.is_object().then_some(('{', '}')).or(value.is_array().then_some(('[', ']')))
}

/// Members, or elements with an absent key.
fn children(value: Json<'_>) -> impl Iterator<Item = (Json<'_>, Json<'_>)> {
    value.members().chain(value.elements().map(|element| (Json::default(), element)))
}

fn label(key: Json<'_>, output: &mut String) {
    if key.is_string() {
        let _ = write!(output, "{}: ", quote(&key.text()));
    }
}

/// Escapes all else, which makes a description in Chinese or Korean several times dearer than its text.
fn ascii(json: String) -> String {
    if json.is_ascii() {
        return json;
    }
    let mut output = String::with_capacity(2 * json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => output.push(byte.into()),
            _ => output.extend(format!("\\u{unit:04x}").chars()),
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    #[test]
    fn a_tool_is_sorted_and_escaped() {
        let text =
            r#"{"name":"brew","description":"Café ☕","schema":{"type":"object","required":["b","a"]}}"#;
        let document = Document::parse(text).unwrap();
        assert_eq!(
            tool(&Tool::function(document.root(), document.root().get("schema"))),
            "<function>{\"description\": \"Caf\\u00e9 \\u2615\", \"name\": \"brew\", \
             \"parameters\": {\"required\": [\"b\", \"a\"], \"type\": \"object\"}}</function>\n"
        );
    }

    #[test]
    fn a_response_schema_is_indented_in_its_own_order() {
        let document = Document::parse(r#"{"b":[1,2],"a":{}}"#).unwrap();
        assert_eq!(response_schema(document.root()), "{\n  \"b\": [\n    1,\n    2\n  ],\n  \"a\": {}\n}");
    }
}
