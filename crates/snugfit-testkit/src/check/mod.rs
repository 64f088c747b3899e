//! The rules that every fitted request obeys, checked on its JSON alone.
//!
//! The checks rely on what [`Generator`](crate::Generator) guarantees: the input is valid, and no two
//! replies are alike.

/// Returns the formatted message as an error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

mod omission;
mod steps;
mod structure;

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use serde_json::value::RawValue;

pub use self::structure::structure;
use crate::{Message, Role, Wire};

/// How every marker starts.
pub const MARKER: &str = "[snugfit:";

/// Which of the user's protected messages a fit was entitled to shorten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MayCut {
    /// Neither.
    Nothing,
    /// The task, if the user has spoken since.
    Task,
    /// The task and the latest message.
    TaskAndLatest,
}

/// Checks that `output` is a valid request, and `input` with nothing done to it but marked omissions.
pub fn fitted(wire: &Wire, input: &str, output: &str, may_cut: MayCut) -> Result<(), String> {
    let parse = |body| serde_json::from_str::<Value>(body).map_err(|error| format!("not JSON: {error}"));
    let (before, after) = (parse(input)?, parse(output)?);
    structure(wire, &after)?;
    unedited_bytes(wire, input, output)?;
    ensure!(
        structure::cache_markers(&before) == 0 || structure::cache_markers(&after) > 0,
        "every cache marker was lost"
    );

    let (before, after) = (wire.messages(&before), wire.messages(&after));
    ensure!(instructions(&before).eq(instructions(&after)), "the system messages changed");
    steps::compare(&before, &after)?;
    user_input(&before, &after, may_cut)
}

/// The history without its cache markers, which move when content is dropped and do not affect a prefix.
pub fn unmarked_history(wire: &Wire, body: &Value) -> Vec<Value> {
    let mut history = wire.history(body).to_vec();
    for content in history.iter_mut().filter_map(|entry| entry.get_mut("content")) {
        let Some(blocks) = content.as_array_mut() else { continue };
        blocks.retain(|block| block.get("cachePoint").is_none());
        blocks
            .iter_mut()
            .filter_map(Value::as_object_mut)
            .for_each(|block| drop(block.remove("cache_control")));
        // A string has to become a block to take a marker.
        if let [only] = &blocks[..]
            && only["type"] == "text"
        {
            *content = only["text"].clone();
        }
    }
    history
}

/// How many notes stand in for dropped steps.
pub fn notes(wire: &Wire, body: &Value) -> usize {
    user_texts(&wire.messages(body)).map(|text| text.matches(steps::NOTE).count()).sum()
}

fn instructions(messages: &[Message]) -> impl Iterator<Item = &str> {
    messages.iter().filter(|message| message.role == Role::System).flat_map(Message::texts)
}

fn user_texts(messages: &[Message]) -> impl Iterator<Item = &str> {
    messages.iter().filter(|message| message.role == Role::User).flat_map(Message::texts)
}

/// Other fields keep their bytes, and so does every entry whose value is the same.
fn unedited_bytes(wire: &Wire, input: &str, output: &str) -> Result<(), String> {
    let split = |body| {
        let mut fields: BTreeMap<&str, &RawValue> = serde_json::from_str(body).expect("an object");
        let history = fields.remove(wire.history_field).expect("a history");
        let entries: Vec<&RawValue> = serde_json::from_str(history.get()).expect("a list");
        let by_value: HashMap<Value, &str> =
            entries.iter().map(|raw| (serde_json::from_str(raw.get()).expect("JSON"), raw.get())).collect();
        (fields.into_iter().map(|(name, raw)| (name, raw.get())).collect::<Vec<_>>(), by_value)
    };
    let ((fields_before, before), (fields_after, after)) = (split(input), split(output));
    ensure!(fields_before == fields_after, "a field outside the history changed");
    for (value, bytes) in after {
        ensure!(
            before.get(&value).is_none_or(|original| *original == bytes),
            "an entry was respelled: {bytes}"
        );
    }
    Ok(())
}

fn user_input(before: &[Message], after: &[Message], may_cut: MayCut) -> Result<(), String> {
    ensure!(
        !user_texts(after).any(|text| text.contains(crate::generate::FROM_TOOL)),
        "a tool's output was raised to user level"
    );
    let spoken: Vec<_> = before
        .iter()
        .filter(|message| message.role == Role::User && message.texts().next().is_some())
        .collect();
    // An earlier fit's note is no part of what the user said.
    let stays = |message: &Message| {
        message.texts().all(|text| user_texts(after).any(|kept| kept.contains(steps::before_note(text))))
    };
    ensure!(may_cut >= MayCut::Task || stays(spoken[0]), "the task was cut");
    ensure!(
        may_cut == MayCut::TaskAndLatest || stays(spoken[spoken.len() - 1]),
        "the latest user message was cut"
    );
    Ok(())
}
