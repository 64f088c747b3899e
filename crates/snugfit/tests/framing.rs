//! Counts of small requests, for OpenAI's models and open ones.

use serde_json::{Value, json};
use snugfit::{Count, Options};

fn count_text(model: &str, body: &str) -> Count {
    snugfit::count(body, &Options { model: Some(model.into()), ..Options::default() }).unwrap()
}

fn count(model: &str, body: &Value) -> Count {
    count_text(model, &body.to_string())
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn tools() -> Value {
    let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}});
    json!([{"type": "function", "function": {"name": "read", "parameters": parameters}}])
}

/// A chat step in which the model makes one call for each result.
fn step(first_id: usize, results: &[&str]) -> Vec<Value> {
    let id = |position: usize| format!("c{}", first_id + position);
    let call =
        |at| json!({"id": id(at), "type": "function", "function": {"name": "read", "arguments": "{}"}});
    let calls = json!({"role": "assistant", "tool_calls": (0..results.len()).map(call).collect::<Value>()});
    let result = |(at, text)| json!({"role": "tool", "tool_call_id": id(at), "content": text});
    [calls].into_iter().chain(results.iter().enumerate().map(result)).collect()
}

fn chat(steps: &[Vec<Value>]) -> Value {
    json!({"messages": ([vec![user("Go")], steps.concat()].concat()), "tools": tools()})
}

#[test]
fn plain_text_has_a_margin_only_without_a_vocabulary() {
    let body = json!({"messages": [user(&" word".repeat(2000))]});
    let openai = count("gpt-4o", &body);
    assert_eq!((openai.tokens, openai.at_most), (2007, 2007));
    assert_eq!(count("gpt-5", &body).tokens, 2006);
    assert!(count("qwen3-8b", &body).at_most < 2100);
    for unknown in ["someone/new-model", "mixtral-8x7b", "llama-2-13b"] {
        assert!(count(unknown, &body).at_most > 3000, "{unknown}");
    }
}

#[test]
fn tools_join_the_system_message_or_bring_their_own() {
    let added = |messages: Value| {
        count("gpt-4o", &json!({"messages": messages, "tools": tools()})).tokens
            - count("gpt-4o", &json!({"messages": messages})).tokens
    };
    let beside = added(json!([{"role": "system", "content": "Be brief."}, user("Hi")]));
    assert_eq!(added(json!([user("Hi")])), beside + 4);
}

#[test]
fn a_count_does_not_depend_on_spelling() {
    let schema =
        json!({"type": "object", "properties": {"café": {"enum": ["é", 1], "default": {"é": [1, 2]}}}});
    let body = json!({
        "tools": [{"functionDeclarations": [{"name": "f", "description": "é", "parameters": schema}]}],
        "generationConfig": {"responseSchema": schema},
        "contents": [
            {"role": "user", "parts": [{"text": "é"}, {"novelty": {"é": [1, 2]}}]},
            {"role": "model", "parts": [{"functionCall": {"name": "f", "args": {"é": [1, 2]}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"é": [1, 2]}}}]},
        ],
    });
    let respelled = format!("{body:#}").replace('é', r"\u00e9");
    for model in ["gpt-4o", "gpt-5", "claude-sonnet-4-5", "gemini-2.5-pro", "gpt-oss-20b", "qwen3-8b", "new"]
    {
        let (one, other) = (count(model, &body), count_text(model, &respelled));
        assert_eq!((one.tokens, one.at_most), (other.tokens, other.at_most), "{model}");
    }
}

#[test]
fn base64_in_unknown_items_is_not_text() {
    let encoded = "q7Zk3Xw9Lp0Vb2Hn".repeat(2500);
    let with = |item: Value| count("gpt-5", &json!({"input": [user("Hi"), item]})).at_most;
    assert!(with(user(&encoded)) > 25_000);
    assert!(with(json!({"type": "compaction", "encrypted_content": encoded})) < 16_000);
    assert!(with(json!({"type": "novelty", "url": format!("data:image/png;base64,{encoded}")})) < 5000);
}

#[test]
fn parallel_results_are_counted_and_fitted_as_json_strings() {
    let log = "step done.\n".repeat(1000);
    let parallel = chat(&[step(0, &[&log, &log])]);
    let serial = chat(&[step(0, &[&log]), step(1, &[&log])]);
    assert!(count("gpt-4o", &parallel).tokens > count("gpt-4o", &serial).tokens + 1500);

    let options = Options { model: Some("gpt-4o".into()), ..Options::with_budget(3000) };
    let body = parallel.to_string();
    let fitted = snugfit::fit(&body, &options).unwrap();
    assert!((1000..=3000).contains(&count_text("gpt-4o", &fitted.body).at_most));
}

#[test]
fn tools_that_the_history_adds_are_counted_as_tools() {
    let tool = json!({"type": "function", "name": "read", "description": " word".repeat(300)});
    let added = json!({"type": "additional_tools", "role": "developer", "tools": [tool]});
    let tokens = count("gpt-5", &json!({"input": [user("Hi"), added]})).tokens;
    assert!((400..450).contains(&tokens), "{tokens}");
}

/// Run it with `--no-default-features` too.
#[test]
fn the_margin_is_wide_where_the_build_lacks_the_vocabulary() {
    use snugfit_tokens::Tokenizer::{Claude3, Gemini, Qwen, Qwen35};

    let body = json!({"messages": [user(&" word".repeat(2000))]});
    for (model, tokenizer) in [
        ("claude-haiku-4-5", Claude3),
        ("gemini-2.5-pro", Gemini),
        ("qwen3-8b", Qwen),
        ("qwen3.5-27b", Qwen35),
    ] {
        let Count { tokens, at_most, .. } = count(model, &body);
        assert_eq!(at_most < tokens * 5 / 4, tokenizer.is_embedded(), "{model}: {tokens}, {at_most}");
    }
}
