use serde_json::{Value, json};

use crate::run;

fn messages() -> Value {
    let sized = [("system", 10), ("user", 20), ("assistant", 30), ("tool", 25), ("assistant", 15)];
    sized.map(|(role, tokens)| json!({"role": role, "content": "", "token_count": tokens})).into()
}

#[test]
fn max_tokens_keeps_the_system_message_and_the_newest_that_fit() {
    let all = messages();
    let done = run("window --max-tokens 60", all.to_string());
    assert_eq!(done.json(), json!([all[0], all[3], all[4]]));
    assert_eq!(done.stderr, "kept 3 of 5 messages\n");
}

#[test]
fn keep_never_opens_on_a_tool_result() {
    let all = messages();
    let kept = run("window --keep 2", json!({"messages": all}).to_string()).json();
    assert_eq!(kept, json!({"messages": [all[0], all[4]]}));
}

#[test]
fn an_oversized_system_message_gives_an_empty_list_and_a_reason() {
    let done = run("window --max-tokens 9", messages().to_string());
    done.assert_fails(1, "the system message alone has 10 tokens");
    assert_eq!(done.stdout, "[]\n");
}

#[test]
fn messages_without_a_token_count_are_counted() {
    let all = json!([{"role": "user", "content": "word ".repeat(200)}, {"role": "user", "content": "Hi"}]);
    assert_eq!(run("window --max-tokens 100 --model gpt-4o", all.to_string()).json(), json!([all[1]]));
}

#[test]
fn exactly_one_limit_is_needed() {
    run("window", "[]").assert_fails(2, "--max-tokens");
    run("window --keep 1 --max-tokens 1", "[]").assert_fails(2, "cannot be used with");
}
