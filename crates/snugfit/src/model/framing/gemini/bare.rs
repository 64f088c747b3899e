//! Gemini before 2.5, and Vertex, count the names and strings in a structure and none of its syntax.

use super::shape::Shape;
use crate::json::Json;
use crate::model::Pricer;

/// The keywords whose strings count.
const KEYWORDS: [&str; 7] =
    ["description", "enum", "format", "propertyOrdering", "property_ordering", "required", "title"];

pub(super) fn value(pricer: &Pricer, node: Json<'_>) -> u64 {
    let members = node.members().map(|(key, member)| pricer.count(&key.text()) + value(pricer, member));
    let elements = node.elements().map(|element| value(pricer, element));
    pricer.count(&node.text()) + members.chain(elements).sum::<u64>()
}

pub(super) fn schema(pricer: &Pricer, shape: &Shape<'_>) -> u64 {
    let keywords = KEYWORDS.map(|keyword| value(pricer, shape.get(keyword)));
    let names = shape.properties.iter().map(|(name, _)| pricer.count(name));
    let children = shape.children().map(|child| schema(pricer, child));
    shape.types().count() as u64 + keywords.into_iter().chain(names).chain(children).sum::<u64>()
}
