//! What providers demand of any request.

use serde_json::Value;

use crate::{Message, Part, Role, Wire};

/// Checks the rules that all providers share, and the format's own.
pub fn structure(wire: &Wire, body: &Value) -> Result<(), String> {
    (wire.rules)(wire.history(body))?;
    ensure!(cache_markers(body) <= 4, "more than four cache markers");

    let messages = wire.messages(body);
    let dialogue: Vec<_> = messages.iter().filter(|message| message.role != Role::System).collect();
    ensure!(
        dialogue.first().is_some_and(|first| first.role == Role::User),
        "it does not open on a user message"
    );
    ensure!(dialogue.last().is_some_and(|last| last.role == Role::User), "it does not end on a user message");
    ensure!(
        dialogue.windows(2).all(|pair| pair[0].role != pair[1].role),
        "two neighbours have the same role"
    );

    let mut open_calls = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let answered: Vec<_> = message.results().map(|result| &result.id).collect();
        ensure!(
            answered == open_calls,
            "message {index} answers {answered:?} after the calls {open_calls:?}"
        );
        ensure!(
            message.parts[..answered.len()].iter().all(|part| matches!(part, Part::Result(_))),
            "message {index} does not open with its results"
        );
        ensure!(!is_blank(message), "message {index} is empty or has blank text");
        open_calls = message.calls().map(|call| &call.id).collect();
    }
    Ok(())
}

fn is_blank(message: &Message) -> bool {
    let results = message.results().map(|result| result.text.as_str());
    message.parts.iter().all(|part| matches!(part, Part::Thinking(_)))
        || message.texts().chain(results).any(|text| text.trim().is_empty())
}

pub(super) fn cache_markers(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(cache_markers).sum(),
        Value::Object(fields) => fields
            .iter()
            .map(
                |(name, field)| {
                    if name == "cache_control" || name == "cachePoint" { 1 } else { cache_markers(field) }
                },
            )
            .sum(),
        _ => 0,
    }
}
