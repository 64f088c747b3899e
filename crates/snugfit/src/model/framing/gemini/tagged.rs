//! Gemini 3 reads tools, calls and results as JSON with bare keys, and strings between control tokens.

use super::shape::Shape;
use crate::format::scanned::Tool;
use crate::json::Json;

/// Stands for a control token: a digit too is one token that never merges with its neighbours.
const CONTROL: char = '0';

/// The keywords that are shown as they were given, in the order shown.
const KEYWORDS: [&str; 14] = [
    "default",
    "description",
    "enum",
    "format",
    "maxItems",
    "maxLength",
    "maximum",
    "minItems",
    "minLength",
    "minimum",
    "nullable",
    "pattern",
    "required",
    "title",
];

pub(super) fn tool(tool: &Tool<'_>) -> String {
    let mut members = Vec::new();
    if !tool.description.text().is_empty() {
        members.push(("description", value(tool.description)));
    }
    for (key, node) in [("parameters", tool.schema), ("response", tool.output_schema)] {
        members.extend(node.present().map(|node| (key, schema(&Shape::of(node)))));
    }
    format!("{CONTROL}declaration:{}{}{CONTROL}", tool.name.text(), object(members))
}

pub(super) fn value(node: Json<'_>) -> String {
    let mut output = String::with_capacity(node.raw().len());
    write_value(node, &mut output);
    output
}

fn write_value(node: Json<'_>, output: &mut String) {
    if node.is_string() {
        output.push(CONTROL);
        output.push_str(&node.text());
        output.push(CONTROL);
    } else if node.is_array() {
        output.push('[');
        for (index, element) in node.elements().enumerate() {
            output.push_str(if index == 0 { "" } else { "," });
            write_value(element, output);
        }
        output.push(']');
    } else if node.is_object() {
        let mut members: Vec<_> = node.members().map(|(key, member)| (key.text(), member)).collect();
        members.sort_by(|(one, _), (other, _)| one.cmp(other));
        output.push('{');
        for (index, (key, member)) in members.into_iter().enumerate() {
            output.extend([if index == 0 { "" } else { "," }, &key, ":"]);
            write_value(member, output);
        }
        output.push('}');
    } else {
        output.push_str(node.raw());
    }
}

fn schema(shape: &Shape<'_>) -> String {
    let shown =
        KEYWORDS.into_iter().filter_map(|keyword| Some((keyword, value(shape.get(keyword).present()?))));
    let mut members: Vec<_> = shown.filter(|(_, shown)| shown != "[]").collect();
    members.extend(shape.types().map(|name| ("type", format!("{CONTROL}{name}{CONTROL}"))));
    members.extend(shape.items.as_deref().map(|items| ("items", schema(items))));
    if !shape.properties.is_empty() {
        let properties = shape.properties.iter().map(|(name, property)| (&**name, schema(property)));
        members.push(("properties", object(properties.collect())));
    }
    if !shape.any_of.is_empty() {
        let choices: Vec<_> = shape.any_of.iter().map(schema).collect();
        members.push(("anyOf", format!("[{}]", choices.join(","))));
    }
    object(members)
}

fn object(mut members: Vec<(&str, String)>) -> String {
    members.sort();
    let members: Vec<_> = members.into_iter().map(|(key, shown)| format!("{key}:{shown}")).collect();
    format!("{{{}}}", members.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    #[test]
    fn a_declaration_leaves_out_what_is_empty() {
        let text = r#"{"name":"brew","description":"","schema":{"type":"object","required":[],
            "additionalProperties":false,"properties":{"leaf":{"type":"string","enum":["green"]}}}}"#;
        let document = Document::parse(text).unwrap();
        assert_eq!(
            tool(&Tool::function(document.root(), document.root().get("schema"))).replace(CONTROL, "|"),
            "|declaration:brew{parameters:{properties:{leaf:{enum:[|green|],type:|STRING|}},type:|OBJECT|}}|"
        );
    }
}
