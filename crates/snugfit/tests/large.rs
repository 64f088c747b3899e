//! Requests large enough that two threads price them.

use serde_json::{Value, json};
use snugfit::{Options, count};

fn messages(tag: &str) -> Vec<Value> {
    let roles = ["user", "assistant"].into_iter().cycle().take(1500).enumerate();
    roles
        .map(|(number, role)| json!({"role": role, "content": format!("{tag} line {number}. ").repeat(20)}))
        .collect()
}

fn counted(messages: &[Value]) -> Result<u64, snugfit::Invalid> {
    count(&json!({"model": "gpt-4o", "messages": messages}).to_string(), &Options::default())
        .map(|count| count.tokens)
}

#[test]
fn the_count_is_that_of_small_pieces_priced_alone() {
    let messages = messages("whole");
    let whole = counted(&messages).unwrap();
    snugfit::clear_cache();
    let pieces: Vec<u64> = messages.chunks(100).map(|piece| counted(piece).unwrap()).collect();
    // Each request adds three tokens of its own.
    assert_eq!(whole - 3, pieces.iter().map(|tokens| tokens - 3).sum::<u64>());
}

#[test]
fn the_first_fault_is_the_one_that_is_named() {
    let mut messages = messages("faulty");
    (messages[700], messages[1499]) = (json!({"role": 1}), json!({"role": 2}));
    assert_eq!(counted(&messages).unwrap_err().at, "messages[700].role");
}
