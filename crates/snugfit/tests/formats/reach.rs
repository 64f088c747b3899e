//! Entries that Claude no longer reads: those behind a compaction, and reminders that have lapsed.

use serde_json::{Value, json};

use crate::anthropic::{call, result};
use crate::{assert_counts_long, assert_starts, count, fit, long, say};

fn request(messages: &[Value]) -> Value {
    json!({"model": "claude-opus-4-8", "max_tokens": 100, "messages": messages})
}

fn compaction(content: Value) -> Value {
    say("assistant", json!([{"type": "compaction", "content": content}, {"type": "text", "text": "On."}]))
}

fn reminder(text: &str) -> Value {
    json!({"role": "system", "content": text, "clear_at": "next_user_message"})
}

#[test]
fn what_a_compaction_replaced_takes_no_tokens() {
    let with = |content| [say("user", long()), compaction(content), say("user", "More.")];
    let messages = with(json!("So far."));
    fit(&request(&messages)).assert_changes(&[]);
    assert_eq!(count(&request(&messages)).at_most, count(&request(&messages[1..])).at_most);
    assert_counts_long(&request(&with(Value::Null)));
}

#[test]
fn the_note_goes_after_the_compaction() {
    let messages = [
        say("user", long()),
        say("assistant", json!([call("a")])),
        say("user", json!([result("a", long())])),
        compaction(json!("So far.")),
        say("user", "Go on."),
        say("assistant", long()),
        say("user", "More."),
        say("assistant", "Done."),
        say("user", "Thanks."),
    ];
    let fitted = fit(&request(&messages));
    fitted.assert_changes(&["drop_history messages[5..7]"]);
    assert_eq!(fitted.body["messages"].as_array().expect("a history")[..4], messages[..4]);
    assert_starts(&fitted.body["messages"][4]["content"][1]["text"], "[snugfit: 2 messages");
}

#[test]
fn a_reminder_counts_until_a_user_message_follows() {
    let messages = [say("user", "Go."), reminder(&long()), say("assistant", "Done."), say("user", "More.")];
    assert_counts_long(&request(&messages[..2]));
    assert_counts_long(&request(&messages[..3]));
    fit(&request(&messages)).assert_changes(&[]);
    assert_counts_long(&json!({"model": "qwen3-8b", "messages": messages}));
}

#[test]
fn cuts_allow_for_the_reminder_in_force_and_stay_put() {
    let mut messages = vec![say("user", "Go.")];
    let (mut before, mut cuts) = (Vec::new(), 0);
    for number in 0..60 {
        let id = number.to_string();
        messages.push(say("assistant", json!([call(&id)])));
        messages.extend([say("user", json!([result(&id, "ok")])), reminder(&"Be brief. ".repeat(80))]);
        let fitted = fit(&request(&messages)).body["messages"].as_array().expect("a history").clone();
        cuts += usize::from(!fitted.starts_with(&before));
        before = fitted;
    }
    assert!((1..=15).contains(&cuts), "{cuts}");
}
