//! What an agent can still find of the steps that were cleared or dropped.

use serde_json::{Value, json};
use snugfit::{Options, fit};

/// An agent reads 60 files. Each names an invoice, among much prose.
fn fitted_messages() -> Vec<Value> {
    let mut messages = vec![json!({"role": "user", "content": "Go through the ledgers."})];
    for number in 0..60 {
        let arguments = json!({"path": format!("books/ledger_{number}.txt")}).to_string();
        let call =
            json!({"id": "c", "type": "function", "function": {"name": "read", "arguments": arguments}});
        let prose = "Nothing else of note happened that week. ".repeat(25);
        messages.push(json!({"role": "assistant", "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": "c", "content": format!("{prose}INV-70{number}. {prose}")}));
    }
    let body = json!({"model": "gpt-4o", "messages": messages}).to_string();
    let fitted: Value = serde_json::from_str(&fit(&body, &Options::with_budget(4000)).unwrap().body).unwrap();
    fitted["messages"].as_array().unwrap().clone()
}

fn number_read_by(call: &Value) -> usize {
    let arguments = call["tool_calls"][0]["function"]["arguments"].as_str().unwrap();
    arguments.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
}

#[test]
fn a_stub_lists_the_ids_in_its_result() {
    let messages = fitted_messages();
    let number = number_read_by(&messages[3]);
    let stub = messages[4]["content"].as_str().unwrap();
    assert!(stub.starts_with("[snugfit: cleared "), "{stub}");
    assert!(stub.ends_with(&format!("tokens of old output, which named INV-70{number}]")), "{stub}");
}

#[test]
fn the_first_stub_lists_the_paths_in_dropped_calls_and_the_note_does_not() {
    let messages = fitted_messages();
    let first_kept = number_read_by(&messages[1]);
    let newest_first =
        format!("calls named books/ledger_{}.txt books/ledger_{}.txt", first_kept - 1, first_kept - 2);
    assert!(messages[2]["content"].as_str().unwrap().contains(&newest_first), "{}", messages[2]);
    assert!(!messages[0]["content"].as_str().unwrap().contains("books/"));
}
