use serde_json::json;

use crate::{json_lines, run};

#[test]
fn each_reply_gets_a_line_whether_its_body_is_text_or_json() {
    let error = json!({"error": {"message": "prompt is too long: 900 tokens > 800 maximum"}});
    let replies = [
        json!({"status": 400, "body": error}),
        json!({"body": error.to_string()}),
        json!({"status": 429, "body": ""}),
    ];
    let finished = run("diagnose --jsonl", replies.map(|reply| format!("{reply}\n")).concat());
    let answers: Vec<_> =
        json_lines(&finished.stdout).iter().map(|line| json!([line["cause"], line["limit"]])).collect();
    assert_eq!(answers, [json!(["overflow", 800]), json!(["overflow", 800]), json!(["rate_limit", null])]);
}

#[test]
fn a_reply_without_its_envelope_is_bad_input() {
    run("diagnose", r#"{"error": "prompt is too long"}"#).assert_fails(2, "missing field `body`");
}
