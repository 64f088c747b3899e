//! Gemini 2.5 reads tools as Python functions, their nested objects as dataclasses, and calls as calls.

use std::collections::HashSet;
use std::fmt::Write;

use super::shape::Shape;
use crate::format::scanned::Tool;
use crate::json::{Json, Spacing};

/// A class is named for the path to it. Cutting the name keeps the work linear.
const LONGEST_CLASS_NAME: usize = 128;

pub(super) fn tool(tool: &Tool<'_>) -> String {
    let (name, shape) = (tool.name.text(), Shape::of(tool.schema));
    let mut output = String::new();
    let fields = fields(&shape, &class_name("", &name), &mut output);
    let _ = writeln!(output, "def {name}(");
    for field in fields {
        let _ = writeln!(output, "    {field},");
    }
    output.push_str(") -> dict:\n");
    docstring(&tool.description.text(), "Args", &shape, &mut output);
    output
}

pub(super) fn arguments(arguments: Json<'_>) -> String {
    if !arguments.is_object() {
        return format!("({})", arguments.render(Spacing::Spaced));
    }
    let argument =
        |(name, value): (Json<'_>, Json<'_>)| format!("{} = {}", name.text(), value.render(Spacing::Spaced));
    format!("({})", arguments.members().map(argument).collect::<Vec<_>>().join(", "))
}

/// Each property's declaration. The classes that they need are added to `classes`.
fn fields(shape: &Shape<'_>, owner: &str, classes: &mut String) -> Vec<String> {
    let required: HashSet<_> = shape.get("required").elements().map(Json::text).collect();
    let mut fields = Vec::new();
    for (name, property) in &shape.properties {
        let annotation = annotation(property, &class_name(owner, name), classes);
        let default = match (required.contains(name), property.get("default").present()) {
            (true, None) => String::new(),
            (true, Some(value)) => format!(" = {}", literal(value)),
            (false, value) => format!(" | None = {}", value.map_or("None".into(), literal)),
        };
        fields.push(format!("{name}: {annotation}{default}"));
    }
    fields
}

fn annotation(shape: &Shape<'_>, name: &str, classes: &mut String) -> String {
    if shape.get("enum").is_array() {
        let values: Vec<_> = shape.get("enum").elements().map(literal).collect();
        return format!("Literal[{}]", values.join(", "));
    }
    if !shape.any_of.is_empty() {
        let choices: Vec<_> = shape.any_of.iter().map(|choice| annotation(choice, name, classes)).collect();
        return format!("Union[{}]", choices.join(", "));
    }
    if let Some(items) = &shape.items {
        return format!("list[{}]", annotation(items, name, classes));
    }
    if !shape.properties.is_empty() {
        let fields = fields(shape, name, classes);
        let _ = writeln!(classes, "@dataclasses.dataclass(kw_only=True)\nclass {name}:");
        docstring(&shape.get("description").text(), "Attributes", shape, classes);
        let _ = write!(classes, "  {}\n\n\n", fields.join("\n  "));
        return name.to_owned();
    }
    let scalar = match shape.types().next().as_deref() {
        Some("STRING") => "str",
        Some("INTEGER") => "int",
        Some("NUMBER") => "float",
        Some("BOOLEAN") => "bool",
        Some("OBJECT") => "dict",
        Some("ARRAY") => "list",
        Some("NULL") => "None",
        _ => "Any",
    };
    scalar.to_owned()
}

fn docstring(description: &str, heading: &str, shape: &Shape<'_>, output: &mut String) {
    output.push_str("  \"\"\"");
    indent(description, "  ", output);
    let _ = writeln!(output, "\n\n  {heading}:");
    for (name, property) in &shape.properties {
        let _ = write!(output, "    {name}: ");
        indent(&property.get("description").text(), "      ", output);
        output.push('\n');
    }
    output.push_str("  \"\"\"\n");
}

/// Indents each line after the first, unless it is empty.
fn indent(text: &str, margin: &str, output: &mut String) {
    for (index, line) in text.split_inclusive('\n').enumerate() {
        output.push_str(if index == 0 || line == "\n" { "" } else { margin });
        output.push_str(line);
    }
}

fn literal(value: Json<'_>) -> String {
    if value.is_string() { format!("'{}'", value.text()) } else { value.render(Spacing::Spaced) }
}

fn class_name(owner: &str, name: &str) -> String {
    let words = name.split('_').flat_map(|word| {
        word.chars()
            .enumerate()
            .map(|(index, letter)| if index == 0 { letter.to_ascii_uppercase() } else { letter })
    });
    owner.chars().chain(words).take(LONGEST_CLASS_NAME).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    #[test]
    fn a_nested_object_becomes_a_class() {
        let text = r#"{"name":"brew_tea","description":"Brews.\nSlowly.","schema":{"required":["pot"],"properties":{
            "pot":{"description":"Which.","properties":{"cups":{"type":"integer"}}},
            "leaves":{"items":{"enum":["green","black"]}}}}}"#;
        let document = Document::parse(text).unwrap();
        let expected = r#"@dataclasses.dataclass(kw_only=True)
class BrewTeaPot:
  """Which.

  Attributes:
    cups:
  """
  cups: int | None = None


def brew_tea(
    pot: BrewTeaPot,
    leaves: list[Literal['green', 'black']] | None = None,
) -> dict:
  """Brews.
  Slowly.

  Args:
    pot: Which.
    leaves:
  """
"#;
        let rendered = tool(&Tool::function(document.root(), document.root().get("schema")));
        assert_eq!(rendered.replace(" \n", "\n"), expected);
    }
}
