//! JSON pointers (RFC 6901). They also lead into JSON that is held in a string, as tools often return it.

use super::Answer;
use crate::json::{Document, Json, quote};
use crate::marker::Counted;

/// Deeper pointers are refused, and deeper values are searched as text. It bounds the stack.
pub(super) const DEEPEST: usize = 32;

/// Answers with `then`, which is given the value at `pointer` and the pointer in its proper form.
pub(super) fn select(root: Json<'_>, pointer: &str, then: &dyn Fn(Json<'_>, &str) -> Answer) -> Answer {
    // Models leave out the first slash, and write a lone one for the root.
    let path = pointer.strip_prefix('/').unwrap_or(pointer);
    let steps: Vec<&str> = path.split('/').filter(|_| !path.is_empty()).take(DEEPEST + 1).collect();
    if steps.len() > DEEPEST {
        return Answer::failure(format_args!("a pointer may have at most {DEEPEST} steps"));
    }
    let proper: String = steps.iter().flat_map(|step| ["/", step]).collect();
    follow(root, &steps, 1, &|value| then(value, &proper))
}

fn follow(value: Json<'_>, steps: &[&str], number: usize, then: &dyn Fn(Json<'_>) -> Answer) -> Answer {
    let Some((step, rest)) = steps.split_first() else { return then(value) };
    if let Some(inner) = Document::parse(&value.text()) {
        return follow(inner.root(), steps, number, then);
    }
    let name = step.replace("~1", "/").replace("~0", "~");
    let element = name.parse().ok().and_then(|index| value.elements().nth(index));
    let member = || value.members().filter(|(key, _)| key.text() == name).last().map(|(_, child)| child);
    match element.or_else(member) {
        Some(child) => follow(child, rest, number + 1, then),
        None => Answer::failure(format_args!(
            "step {number} of the pointer (as in /rows/0/name) is not in the value there, which is {}",
            describe(value)
        )),
    }
}

fn describe(value: Json<'_>) -> String {
    /// Keeps the answer within the least budget.
    const MOST_BYTES: usize = 100;
    if value.is_array() {
        return format!("an array of {}, counted from 0", Counted(value.elements().count() as u64, "item"));
    }
    let mut keys = String::new();
    for (key, _) in value.members() {
        let key = quote(&key.text());
        if keys.len() + key.len() > MOST_BYTES {
            keys.push_str(" ...");
            break;
        }
        keys.extend([" ", &key]);
    }
    format!("{}{}{keys}", value.kind(), if keys.is_empty() { "" } else { " with the keys" })
}

/// A key as a step of a pointer.
pub(super) fn step(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
