//! A JSON Schema with its references followed, as Gemini follows them before it writes a prompt.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::json::{Json, Spacing};

/// How often a recursive definition is unrolled.
const UNROLLED: usize = 5;
/// References may multiply a schema's nodes and text by about this much, which keeps the work linear.
const GROWTH: usize = 32;
/// No reference is followed below this depth, which bounds the stack.
const DEEPEST_REFERENCE: usize = 48;

#[derive(Default)]
pub(super) struct Shape<'a> {
    node: Json<'a>,
    /// What `node` refers to.
    target: Json<'a>,
    pub properties: Vec<(Cow<'a, str>, Self)>,
    pub items: Option<Box<Self>>,
    pub any_of: Vec<Self>,
}

impl<'a> Shape<'a> {
    pub fn of(schema: Json<'a>) -> Self {
        let definitions = schema.get("$defs").or(schema.get("definitions")).members();
        let definitions = definitions.map(|(name, node)| (name.text(), (node, weight(node)))).collect();
        Reader { definitions, path: Vec::new(), allowance: GROWTH * weight(schema) }.read(schema, 0)
    }

    pub fn get(&self, keyword: &str) -> Json<'a> {
        self.node.get(keyword).or(self.target.get(keyword))
    }

    /// Its types, in capitals.
    pub fn types(&self) -> impl Iterator<Item = String> {
        self.get("type").one_or_many().map(|name| name.text().to_ascii_uppercase())
    }

    /// The schemas directly inside it.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.properties.iter().map(|(_, shape)| shape).chain(self.items.as_deref()).chain(&self.any_of)
    }
}

/// A value's length, however it is spelled.
fn weight(value: Json<'_>) -> usize {
    value.render(Spacing::Compact).len()
}

struct Reader<'a> {
    definitions: HashMap<Cow<'a, str>, (Json<'a>, usize)>,
    /// The references that led here.
    path: Vec<Cow<'a, str>>,
    allowance: usize,
}

impl<'a> Reader<'a> {
    fn read(&mut self, node: Json<'a>, depth: usize) -> Shape<'a> {
        let reference = node.get("$ref").text();
        let target = if depth < DEEPEST_REFERENCE { self.follow(&reference) } else { None };
        let mut shape = Shape { node, target: target.unwrap_or_default(), ..Shape::default() };
        self.path.push(reference);
        let mut read = |node| self.read(node, depth + 1);
        shape.properties =
            shape.get("properties").members().map(|(name, node)| (name.text(), read(node))).collect();
        shape.items = shape.get("items").present().map(|node| Box::new(read(node)));
        let choices = ["anyOf", "any_of", "oneOf", "allOf"].map(|keyword| shape.get(keyword));
        shape.any_of = choices.into_iter().flat_map(Json::elements).map(read).collect();
        self.path.pop();
        shape
    }

    fn follow(&mut self, reference: &str) -> Option<Json<'a>> {
        let &(target, weight) = self.definitions.get(reference.rsplit_once('/')?.1)?;
        if self.path.iter().filter(|earlier| *earlier == reference).count() >= UNROLLED {
            return None;
        }
        self.allowance = self.allowance.checked_sub(weight)?;
        Some(target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    fn nodes(shape: &Shape<'_>) -> usize {
        1 + shape.children().map(nodes).sum::<usize>()
    }

    #[test]
    fn recursion_is_unrolled_a_few_times() {
        let text = r##"{"$ref":"#/$defs/List","$defs":{"List":{"items":{"$ref":"#/$defs/List"}}}}"##;
        assert_eq!(nodes(&Shape::of(Document::parse(text).unwrap().root())), UNROLLED + 1);
    }

    #[test]
    fn references_that_double_at_each_level_stay_linear() {
        let level = |n| {
            format!(r##""d{n}":{{"anyOf":[{{"$ref":"#/$defs/d{0}"}},{{"$ref":"#/$defs/d{0}"}}]}}"##, n + 1)
        };
        let levels: Vec<_> = (0..500).map(level).collect();
        let text = format!(r##"{{"$ref":"#/$defs/d0","$defs":{{{}}}}}"##, levels.join(","));
        assert!(nodes(&Shape::of(Document::parse(&text).unwrap().root())) < 2 * text.len());
    }
}
