//! `snugfit explain`.

use serde_json::json;

use crate::{run, swamped};

/// An agent's request of `steps` tool calls, in which every text starts with `text`.
pub fn long_request(steps: usize, text: &str) -> String {
    let mut messages =
        vec![json!({"role": "system", "content": text}), json!({"role": "user", "content": text})];
    for step in 0..steps {
        let id = format!("call_{step}");
        let function =
            json!({"name": "read", "arguments": json!({"path": format!("src/part_{step}.rs")}).to_string()});
        let call = json!({"id": id, "type": "function", "function": function});
        messages.push(json!({"role": "assistant", "content": null, "tool_calls": [call]}));
        messages.push(
            json!({"role": "tool", "tool_call_id": id, "content": format!("{text}{}", " word".repeat(300))}),
        );
    }
    json!({"model": "gpt-4o", "messages": messages}).to_string()
}

#[test]
fn each_message_has_its_fate_and_the_reason() {
    let done = run("explain --budget 900", swamped());
    assert_eq!(done.status, 0, "{}", done.stderr);
    let words = done.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in
        ["0 user kept", "latest user message", "2 tool capped", "step 0 went well", "share of the room"]
    {
        assert!(words.contains(expected), "{expected:?} is not in {}", done.stdout);
    }
}

#[test]
fn a_refusal_is_explained_and_bad_input_is_not() {
    let refused = run("explain --budget 900 --strict", swamped());
    assert_eq!(refused.status, 1);
    assert!(refused.stdout.starts_with("Does not fit") && refused.stdout.contains("Turn off `strict`"));
    run("explain --budget 900", r#"{"messages": [5]}"#).assert_fails(2, "messages[0]");
}

#[test]
fn a_long_history_folds_into_80_columns_with_no_control_characters() {
    let request = long_request(200, &format!("\u{1b}[2J\u{7}\u{9b}\r\u{202e}{}", "世界".repeat(30)));
    let text = run("explain --budget 6000", &request).stdout;
    assert!(text.lines().count() < 70 && text.contains("dropped") && text.contains("cleared"), "{text}");
    for line in text.lines() {
        assert!(line.chars().count() + line.matches(['世', '界']).count() <= 80, "{line}");
        assert!(
            !line.contains(|character: char| character.is_control() || character == '\u{202e}'),
            "{line:?}"
        );
    }
    assert!(run("explain --budget 6000 --all", &request).stdout.lines().count() > 402);
}

#[test]
fn a_question_that_moved_into_the_note_is_not_shown_as_lost() {
    let said = |role: &str, content: &str| serde_json::json!({"role": role, "content": content});
    let messages = serde_json::json!([
        said("user", "Hi"),
        said("assistant", &"Yes. ".repeat(300)),
        said("user", "Go on")
    ]);
    let finished = crate::run("explain --model gpt-4o --budget 200", messages.to_string());
    assert!(finished.stdout.contains("the note carries its words"), "{}", finished.stdout);
}
