use serde_json::{Value, json};
use snugfit::{Error, FindingKind, Options};

use crate::{BUDGET, assert_starts, fit, long, say};

fn request(input: Value) -> Value {
    json!({"model": "gpt-5", "input": input})
}

fn reasoning(id: &str) -> Value {
    json!({"type": "reasoning", "id": id, "summary": [], "encrypted_content": "c2VjcmV0"})
}

fn call(id: &str, arguments: &str) -> Value {
    json!({"type": "function_call", "call_id": id, "name": "f", "arguments": arguments})
}

fn output(id: &str, text: &str) -> Value {
    json!({"type": "function_call_output", "call_id": id, "output": text})
}

#[test]
fn reasoning_stays_or_goes_with_its_parallel_calls() {
    let body = request(json!([
        say("user", "Go."),
        reasoning("rs_1"),
        call("a", &long()),
        call("b", "{}"),
        output("a", "ok"),
        output("b", "ok"),
        reasoning("rs_2"),
        call("c", "{}"),
        output("c", "ok"),
    ]));
    let fitted = fit(&body);
    fitted.assert_changes(&["drop_history input[1..6]"]);
    fitted.assert_keeps(&body, "input", &[6, 7, 8]);
}

#[test]
fn server_tools_and_unknown_items_stay_or_go_with_their_step() {
    let search = json!({"type": "web_search_call", "id": "ws_1", "status": "completed"});
    let unknown = json!({"type": "hologram_call", "beam": [1, 2]});
    let body = request(json!([
        say("user", "Go."),
        search,
        unknown,
        say("assistant", long()),
        say("user", "More."),
        search,
        unknown,
        say("assistant", "Done."),
        say("user", "Thanks."),
    ]));
    fit(&body).assert_keeps(&body, "input", &[5, 6, 7, 8]);
}

#[test]
fn an_approval_keeps_its_request_for_as_long_as_the_call_stays() {
    let tool = |mut item: Value| {
        (item["server_label"], item["name"], item["arguments"]) = (json!("s"), json!("f"), json!("{}"));
        item
    };
    let body = request(json!([
        say("user", "Go."),
        say("assistant", long()),
        say("user", "More."),
        tool(json!({"type": "mcp_approval_request", "id": "r"})),
        {"type": "mcp_approval_response", "approval_request_id": "r", "approve": true},
        tool(json!({"type": "mcp_call", "id": "m", "approval_request_id": "r", "output": "ok"})),
        call("a", "{}"),
        output("a", &long()),
    ]));
    let fitted = fit(&body);
    fitted.assert_changes(&["drop_history input[1..3]", "cap_tool_result input[7]"]);
}

#[test]
fn an_async_call_stays_until_its_output_arrives() {
    let mut pending = call("a", "{}");
    pending["async"] = json!(true);
    let body = request(json!([
        say("user", "Go."),
        pending,
        say("user", "Meanwhile?"),
        say("assistant", long()),
        say("user", "More."),
        say("assistant", "Done."),
        say("user", "And now?"),
        say("assistant", "Waiting."),
        output("a", "ok"),
    ]));
    fit(&body).assert_keeps(&body, "input", &[1, 2, 5, 6, 7, 8]);
}

#[test]
fn compaction_items_stay_and_the_trigger_is_still_last() {
    let body = request(json!([
        say("user", "Go."),
        {"type": "compaction", "encrypted_content": "c2VjcmV0"},
        say("assistant", long()), say("user", "More."),
        say("assistant", "Done."), say("user", "Thanks."),
        {"type": "compaction_trigger"},
    ]));
    fit(&body).assert_keeps(&body, "input", &[1, 4, 5, 6]);
}

#[test]
fn a_string_input_is_the_users_message() {
    let mut body = request(json!(long()));
    let refusal = snugfit::fit(&body.to_string(), &Options::with_budget(BUDGET)).map(|fitted| fitted.report);
    assert!(matches!(refusal, Err(Error::Overflow(_))));
    body["snugfit"] = json!({"cut_user_input": true});
    let fitted = fit(&body);
    fitted.assert_changes(&["shorten_user_input input[0]"]);
    assert_starts(&fitted.body["input"], "The ferry");
}

#[test]
fn an_output_may_answer_a_call_that_the_provider_holds() {
    let body = json!({"model": "gpt-5", "previous_response_id": "resp_1", "input": [output("a", "ok")]});
    let findings = snugfit::count(&body.to_string(), &Options::default()).expect("a valid body").findings;
    assert_eq!(
        findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(),
        [FindingKind::UnmeasuredContent]
    );
}

#[test]
fn earlier_reasoning_counts_as_the_request_says() {
    let reasoning = json!({"type": "reasoning", "encrypted_content": "gA".repeat(20_000)});
    let input = [say("user", "Go."), reasoning, say("assistant", "Done."), say("user", "More.")];
    let is_counted = |model: &str, context: &str| {
        crate::count(&json!({"model": model, "input": input, "reasoning": {"context": context}})).tokens > 100
    };
    assert!(!is_counted("gpt-5.4", "auto") && is_counted("gpt-5.4", "all_turns"));
    assert!(is_counted("gpt-5.6", "auto") && !is_counted("gpt-5.6", "current_turn"));
}

#[test]
fn the_output_of_a_program_is_never_edited() {
    let program = json!({"type": "program", "call_id": "p", "code": "f()", "fingerprint": "x"});
    let output = json!({"type": "program_output", "call_id": "p", "result": long()});
    let body = json!({"model": "gpt-5.6", "input": [say("user", "Go."), program, output]});
    let outcome = snugfit::fit(&body.to_string(), &snugfit::Options::with_budget(crate::BUDGET)).map(drop);
    assert!(matches!(outcome, Err(snugfit::Error::Overflow(_))));
}

#[test]
fn a_step_that_stays_for_the_request_keeps_the_steps_that_its_calls_span() {
    let mut pending = call("a", "{}");
    pending["async"] = json!(true);
    let picture =
        json!([{"type": "input_image", "image_url": "data:image/png;base64,QUJD", "detail": "low"}]);
    let openings = [
        [
            pending.clone(),
            say("user", "Meanwhile?"),
            call("b", "{}"),
            output("b", "ok"),
            output("a", "ok"),
            say("user", "Go on."),
        ],
        [
            pending,
            say("user", picture),
            call("b", "{}"),
            output("b", "ok"),
            call("c", "{}"),
            output("c", "ok"),
        ],
    ];
    for (opening, late) in openings.into_iter().zip([None, Some(output("a", "ok"))]) {
        let mut input = Vec::from_iter([say("user", "Go.")].into_iter().chain(opening).chain(late));
        input.extend([call("d", &long()), output("d", "ok"), call("e", "{}"), output("e", "ok")]);
        let fitted = fit(&request(input.into()));
        assert_eq!(fitted.body.to_string().matches(r#""call_id":"a""#).count(), 2);
    }
}
