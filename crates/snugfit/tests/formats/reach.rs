//! Entries that Claude no longer reads: those behind a compaction, and reminders that have lapsed.

use serde_json::{Value, json};
use snugfit::{Options, WindowLimit, explain, window_json};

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

#[test]
fn a_model_that_is_not_known_to_be_claude_reads_every_entry() {
    let messages = [say("user", long()), compaction(json!("So far.")), say("user", "More.")];
    assert_counts_long(&json!({"model": "my-tune:8b", "system": "Help.", "messages": messages}));
}

#[test]
fn a_window_takes_each_message_at_its_own_role_and_size() {
    let kept = |messages: &[Value], limit| {
        window_json(&request(messages).to_string(), limit, &Options::default()).unwrap().kept
    };
    let compacted = [say("user", long()), compaction(json!("So far.")), say("user", "More.")];
    assert_eq!(kept(&compacted, WindowLimit::MaxTokens(100)), [1, 2]);
    assert_eq!(kept(&compacted, WindowLimit::Keep(1)), [2]);
    let reminded = [say("user", "Go."), reminder(&long()), say("assistant", "Done.")];
    assert_eq!(kept(&reminded, WindowLimit::MaxTokens(100)), [2]);
}

#[test]
fn what_is_not_read_is_explained_as_free() {
    let messages = [
        say("user", long()),
        compaction(json!("So far.")),
        reminder(&long()),
        say("user", "More."),
        reminder("Be brief, and say what you did."),
    ];
    let explained = explain(&request(&messages).to_string(), &Options::default()).unwrap();
    let [old, _, lapsed, _, in_force] = &explained.entries[..] else { panic!("{explained}") };
    assert_eq!((old.role, old.reason), ("user", "a compaction stands in for it"));
    assert_eq!([old, lapsed, in_force].map(|entry| entry.tokens().before > 0), [false, false, true]);
    assert!(explained.largest.iter().all(|item| item.tokens < 100), "{explained}");
}

#[test]
fn a_refusal_for_the_bytes_behind_a_compaction_says_to_remove_them() {
    let mut body = request(&[say("user", long()), compaction(json!("So far.")), say("user", "More.")]);
    body["snugfit"] = json!({"max_bytes": 1000});
    let refusal = snugfit::fit(&body.to_string(), &Options::default()).unwrap_err().to_string();
    assert!(refusal.contains("Remove the messages before the compaction") && !refusal.contains("media"));
}
