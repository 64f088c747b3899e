use serde_json::json;

use crate::{fit, long, say};

#[test]
fn images_in_a_result_leave_their_marker_in_its_text() {
    let call = json!({"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]});
    let result = json!({"role": "tool", "content": "Frames.", "images": vec!["AAAA"; 40]});
    let fitted = fit(&json!({"model": "llava", "messages": [say("user", "Go."), call, result]}));
    let result = &fitted.body["messages"][2];
    let gone = 40 - result["images"].as_array().expect("images").len();
    assert_eq!(result["content"], format!("Frames.\n\n[snugfit: {gone} attachments omitted.]"));
}

#[test]
fn results_without_ids_go_with_the_calls_before_them() {
    let call = |query: &str| json!({"function": {"name": "f", "arguments": {"q": query}}});
    let calls =
        |query: &str| json!({"role": "assistant", "thinking": "Hm.", "tool_calls": [call(query), call("b")]});
    let body = json!({"model": "qwen3", "messages": [
        say("user", "Go."),
        calls(&long()), say("tool", "1"), say("tool", "2"),
        calls("a"), say("tool", "3"), say("tool", "4"),
    ]});
    fit(&body).assert_keeps(&body, "messages", &[4, 5, 6]);
}

#[test]
fn a_role_may_be_in_any_case() {
    let tokens = |role| crate::count(&json!({"options": {}, "messages": [say(role, "Be brief.")]})).blocks;
    assert_eq!(tokens("SYSTEM"), tokens("system"));
}
