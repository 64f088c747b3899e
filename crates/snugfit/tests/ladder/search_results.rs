//! Anthropic's `search_result` blocks, which rank by their order.

use serde_json::{Value, json};

use crate::{Outcome, chat, fit, prose, say};

fn question(results: usize) -> Value {
    let result = |n| {
        let content = json!([{"type": "text", "text": prose(&format!("found{n}"), 100)}]);
        json!({"type": "search_result", "source": format!("s{n}"), "title": "T", "content": content})
    };
    say("user", (0..results).map(result).chain([json!({"type": "text", "text": "When?"})]).collect::<Value>())
}

fn fit_claude(messages: &[Value]) -> Outcome {
    fit(messages, json!({"model": "claude-sonnet-4-5", "budget": 4000}))
}

#[test]
fn the_last_go_first_and_before_any_history() {
    let mut messages = chat(3);
    messages[6] = question(40);
    let fitted = fit_claude(&messages);
    assert_eq!(fitted.kinds(), ["drop_passage"]);
    let kept = 40 - fitted.dropped_ids().len();
    assert_eq!(fitted.dropped_ids()[0], format!("search result {kept}"));
    let blocks = |message: &Value| message["content"].as_array().unwrap()[..kept].to_vec();
    assert!(kept > 5 && blocks(&fitted.messages()[6]) == blocks(&messages[6]));
    assert!(fitted.has("When?") && fitted.has("retrieved passages omitted"));
}

#[test]
fn a_long_history_leaves_them_their_reserve() {
    for turns in 10..30 {
        let mut messages = chat(turns);
        messages[2 * turns] = question(40);
        assert!(fit_claude(&messages).has("found0 "), "at {turns} turns");
    }
}

#[test]
fn those_that_went_stay_gone_and_later_turns_mostly_extend_the_request() {
    let mut messages = chat(30);
    messages[2] = question(40);
    let (mut previous, mut cuts) = (fit_claude(&messages[..3]), 0);
    for turns in 2..=30 {
        let fitted = fit_claude(&messages[..=2 * turns]);
        let kept = |fitted: &Outcome| fitted.body.to_string().matches("\"search_result\"").count();
        assert!(kept(&fitted) <= kept(&previous), "at {turns} turns");
        cuts += usize::from(!fitted.messages().starts_with(previous.messages()));
        previous = fitted;
    }
    assert!((1..=7).contains(&cuts), "{cuts} cuts");
}
