//! Tools as OpenAI's models read them: TypeScript declarations with comments.

use std::collections::{HashMap, HashSet};

use crate::format::scanned::{Tool, ToolKind};
use crate::json::{Json, Spacing};

/// References are written out in place, up to this many times the size of the schema. Without a
/// bound, a small schema could unfold into an exponentially large one.
const MOST_UNFOLDED: usize = 16;
const DEEPEST: usize = 64;

/// Keywords that follow a property as a comment.
const REMARKS: &[&str] = &[
    "default",
    "minimum",
    "maximum",
    "minItems",
    "maxItems",
    "minLength",
    "maxLength",
    "pattern",
    "exclusiveMinimum",
    "exclusiveMaximum",
];

pub(super) fn namespace<'a>(tools: impl Iterator<Item = &'a Tool<'a>>) -> String {
    let mut output = String::from("namespace functions {\n\n");
    tools.for_each(|tool| declare(tool, &mut output));
    output + "} // namespace functions"
}

pub(super) fn declare(tool: &Tool<'_>, output: &mut String) {
    comment(tool.description, output);
    output.extend(["type ", &tool.name.text(), " = ("]);
    if matches!(tool.kind, ToolKind::Freeform) {
        output.push_str("FREEFORM");
    } else if tool.schema.get("properties").members().next().is_some() {
        output.push_str("_: ");
        heading(tool.schema, output);
        Writer::new(tool.schema, output).schema(tool.schema, 0);
    }
    output.push_str(") => any;\n\n");
}

pub(super) fn comment(text: Json<'_>, output: &mut String) {
    for line in text.text().lines().map(str::trim).filter(|line| !line.is_empty()) {
        output.extend(["// ", line, "\n"]);
    }
}

fn has_heading(schema: Json<'_>) -> bool {
    ["title", "description"].iter().any(|name| !schema.get(name).text().is_empty())
}

fn heading(schema: Json<'_>, output: &mut String) {
    let (start, description) = (output.len(), schema.get("description"));
    comment(schema.get("title"), output);
    if output.len() > start && !description.text().is_empty() {
        output.push_str("//\n");
    }
    comment(description, output);
}

struct Writer<'a, 'o> {
    output: &'o mut String,
    /// By name. One is taken out while it is being written, which ends recursion.
    definitions: HashMap<String, Json<'a>>,
    /// The bytes of definitions that may still be unfolded.
    allowance: usize,
}

impl<'a, 'o> Writer<'a, 'o> {
    fn new(root: Json<'a>, output: &'o mut String) -> Self {
        let definitions = root.get("$defs").members().chain(root.get("definitions").members());
        let definitions = definitions.map(|(name, schema)| (name.text().into_owned(), schema)).collect();
        Self { output, definitions, allowance: root.raw().len().saturating_mul(MOST_UNFOLDED) }
    }

    fn schema(&mut self, schema: Json<'a>, depth: usize) {
        let options = schema.get("anyOf").or(schema.get("oneOf")).or(schema.get("allOf"));
        let literals = schema.get("enum").or(schema.get("const"));
        if depth > DEEPEST {
            self.output.push_str(&schema.render(Spacing::Compact));
        } else if let Some(target) = schema.get("$ref").present() {
            self.reference(&target.text(), depth);
        } else if options.is_array() {
            self.union(options.elements(), |writer, option| writer.schema(option, depth + 1));
        } else if !literals.is_null() {
            self.union(literals.one_or_many(), |writer, literal| writer.literal(literal));
        } else if schema.has("type") {
            let mut seen = HashSet::new();
            let names = schema.get("type").one_or_many().map(|name| name.text().to_ascii_lowercase());
            let names = names.filter(|name| seen.insert(name.clone()));
            self.union(names, |writer, name| writer.typed(&name, schema, depth));
        } else {
            self.typed(if schema.has("properties") { "object" } else { "any" }, schema, depth);
        }
    }

    fn union<T>(&mut self, options: impl Iterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (position, option) in options.enumerate() {
            self.output.push_str(if position > 0 { " | " } else { "" });
            write(self, option);
        }
    }

    fn literal(&mut self, value: Json<'a>) {
        value.render_into(self.output, Spacing::Compact, &mut |_, _| true);
    }

    fn reference(&mut self, target: &str, depth: usize) {
        let name = target.rsplit('/').next().unwrap_or_default();
        let Some((name, definition)) = self.definitions.remove_entry(name) else {
            return self.output.push_str("any");
        };
        if let Some(left) = self.allowance.checked_sub(definition.raw().len()) {
            self.allowance = left;
            if has_heading(definition) {
                self.output.push('\n');
                heading(definition, self.output);
            }
            self.schema(definition, depth + 1);
        } else {
            self.output.push_str("any");
        }
        self.definitions.insert(name, definition);
    }

    fn typed(&mut self, name: &str, schema: Json<'a>, depth: usize) {
        match name {
            "object" if schema.get("properties").members().next().is_some() => self.object(schema, depth),
            "array" => {
                let start = self.output.len();
                self.schema(schema.get("items"), depth + 1);
                if self.output[start..].contains(['{', '|']) {
                    self.output.insert_str(start, "Array<");
                    self.output.push('>');
                } else {
                    self.output.push_str("[]");
                }
            }
            "integer" => self.output.push_str("number"),
            _ => self.output.push_str(name),
        }
    }

    /// A property takes a line, unless none of them has a comment and they can share one.
    fn object(&mut self, schema: Json<'a>, depth: usize) {
        let required: HashSet<_> = schema.get("required").elements().map(Json::text).collect();
        let start = self.output.len();
        let mut lines = 0;
        self.output.push_str("{\n");
        for (name, property) in schema.get("properties").members() {
            heading(property, self.output);
            let name = name.text();
            self.output.extend([&*name, if required.contains(&name) { ": " } else { "?: " }]);
            self.schema(property, depth + 1);
            self.output.push(',');
            let mut separator = " // ";
            for (keyword, value) in property.members().filter(|(key, _)| REMARKS.contains(&&*key.text())) {
                self.output.extend([std::mem::replace(&mut separator, ", "), &keyword.text(), ": "]);
                self.literal(value);
            }
            self.output.push('\n');
            lines += usize::from(separator == " // ");
        }
        let body = &self.output[start + "{\n".len()..];
        if body.lines().count() == lines {
            let inline = format!("{{ {} }}", body.trim_end_matches([',', '\n']).replace('\n', " "));
            self.output.replace_range(start.., &inline);
        } else {
            self.output.push('}');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    fn declared(schema: &str) -> String {
        let text = format!(r#"{{"name":"f","description":"One.\n\n  Two.","parameters":{schema}}}"#);
        let document = Document::parse(&text).unwrap();
        let mut output = String::new();
        declare(&Tool::function(document.root(), document.root().get("parameters")), &mut output);
        output
            .strip_prefix("// One.\n// Two.\ntype f = (")
            .unwrap()
            .strip_suffix(") => any;\n\n")
            .unwrap()
            .into()
    }

    #[test]
    fn properties_share_a_line_unless_one_has_a_comment() {
        assert_eq!(declared(r#"{"type":"object","properties":{}}"#), "");
        assert_eq!(
            declared(
                r#"{"properties":{"a":{"type":["integer","null"]},"b":{"enum":["x","y"]}},"required":["a"]}"#
            ),
            r#"_: { a: number | null, b?: "x" | "y" }"#
        );
        assert_eq!(
            declared(
                r#"{"properties":{"a":{"title":"A","description":"Tags","type":"array","default":[]}}}"#
            ),
            "_: {\n// A\n//\n// Tags\na?: any[], // default: []\n}"
        );
    }

    #[test]
    fn references_unfold_but_not_without_end() {
        let node = r##"{"properties":{"next":{"$ref":"#/$defs/Node"}}}"##;
        let recursive =
            format!(r##"{{"properties":{{"a":{{"$ref":"#/$defs/Node"}}}},"$defs":{{"Node":{node}}}}}"##);
        assert_eq!(declared(&recursive), "_: { a?: { next?: any } }");

        let doubling =
            |n| format!(r##""{n}":{{"anyOf":[{{"$ref":"#/$defs/{0}"}},{{"$ref":"#/$defs/{0}"}}]}}"##, n + 1);
        let definitions = (0..30).map(doubling).collect::<Vec<_>>().join(",");
        let schema =
            format!(r##"{{"properties":{{"a":{{"$ref":"#/$defs/0"}}}},"$defs":{{{definitions}}}}}"##);
        assert!(declared(&schema).len() < MOST_UNFOLDED * schema.len());
    }
}
