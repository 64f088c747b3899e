use serde_json::{Value, json};

use crate::{assert_counts_long, assert_starts, fit, long};

/// The keys for a call, a response, a signature, inline data and its type.
const SPELLINGS: [[&str; 5]; 2] = [
    ["functionCall", "functionResponse", "thoughtSignature", "inlineData", "mimeType"],
    ["function_call", "function_response", "thought_signature", "inline_data", "mime_type"],
];

fn request(contents: Value) -> Value {
    json!({"model": "gemini-3-pro-preview", "contents": contents})
}

fn turn(role: &str, part: Value) -> Value {
    json!({"role": role, "parts": [part]})
}

#[test]
fn a_call_keeps_its_signature_in_both_spellings() {
    for [call, response, signature, ..] in SPELLINGS {
        let call = |query: &str| {
            turn("model", json!({call: {"name": "f", "args": {"q": query}}, signature: "c2ln"}))
        };
        let response =
            |text: &str| turn("user", json!({response: {"name": "f", "response": {"output": text}}}));
        let task = turn("user", json!({"text": "Go."}));
        let fitted =
            fit(&request(json!([task, call(&long()), response("ok"), call("b"), response(&long())])));
        fitted.assert_changes(&["drop_history contents[1..3]", "cap_tool_result contents[4]"]);
        assert_eq!(fitted.body["contents"][1], call("b"));
        assert_starts(&fitted.body["contents"][0]["parts"][1]["text"], "[snugfit: 2 messages");
    }
}

#[test]
fn media_attached_to_a_response_leaves_its_marker_in_the_response() {
    for [call, response, _, data, mime] in SPELLINGS {
        let images = vec![json!({data: {mime: "image/png", "data": "AAAA"}}); 40];
        let fitted = fit(&request(json!([
            turn("user", json!({"text": "Go."})),
            turn("model", json!({call: {"name": "f", "args": {}}})),
            turn("user", json!({response: {"name": "f", "response": {"ok": true}, "parts": images}})),
        ])));
        let result = &fitted.body["contents"][2]["parts"][0][response];
        let left = result["parts"].as_array().expect("parts");
        assert!(left.iter().all(|part| *part == images[0]));
        let marker = format!("[snugfit: {} attachments omitted.]", images.len() - left.len());
        assert_eq!(result["response"], json!({"ok": true, "snugfit": marker}));
    }
}

#[test]
fn the_sdks_config_counts_like_the_wires_fields() {
    let fields = json!({"system_instruction": long(), "tools": [{"function_declarations": [{"name": "f"}]}]});
    let tokens = |mut body: Value| {
        body["contents"] = json!([turn("user", json!({"text": "Go."}))]);
        snugfit::count(&body.to_string(), &snugfit::Options::default()).expect("a valid body").blocks
    };
    assert_eq!(tokens(json!({"config": fields})), tokens(fields));
}

#[test]
fn the_sdks_shorthands_for_contents_are_refused_by_name() {
    let part = json!({"text": "Go."});
    for contents in [json!("Go."), json!(["Go.", "Now."]), json!([["Go."]]), json!([part]), part] {
        let error = snugfit::count(&request(contents).to_string(), &snugfit::Options::default()).unwrap_err();
        assert!(error.to_string().contains("shorthand of Google's SDKs"), "{error}");
    }
}

#[test]
fn an_instruction_counts_in_each_of_the_sdks_shapes() {
    let part = json!({"text": long()});
    for instruction in [json!(long()), json!([long()]), json!([part]), json!({"parts": [part]}), part] {
        let contents = turn("user", json!({"text": "Go."}));
        assert_counts_long(&json!({"contents": contents, "config": {"systemInstruction": instruction}}));
    }
}
