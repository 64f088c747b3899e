use super::*;

#[test]
fn texts_and_resources_share_one_budget() {
    let image = json!({"type": "image", "mimeType": "image/png", "data": "A".repeat(50_000)});
    let resource = json!({"type": "resource", "resource": {"uri": "file:///b", "text": log("second")}});
    let mut bench = Bench::new();
    let result =
        bench.call(&json!({"content": [text(&log("first")), image, text("Done."), resource], "x": 1}));
    assert_capped(&result);
    let content = &result["content"];
    assert_eq!((&content[1], &content[2], &result["x"]), (&image, &text("Done."), &json!(1)));
    assert_eq!(content[3]["resource"]["uri"], "file:///b");
    assert!(bench.search(&content[0], "first 500 ").contains("first 500 went well"));
    assert!(bench.search(&content[3], "second 500 ").contains("second 500 went well"));
}

#[test]
fn many_small_blocks_become_one() {
    let mut bench = Bench::new();
    let result = bench.call(&json!({"content": log("row").lines().map(text).collect::<Value>()}));
    assert_capped(&result);
    assert!(bench.search(&result, "row 500 ").contains("row 500 went well"));
}

#[test]
fn only_finished_tool_results_are_capped() {
    let mut large = json!({"content": [text(&log("step"))]});
    assert_eq!(Bench::new().exchange("prompts/get", json!({}), &large), large);
    large["resultType"] = json!("input_required");
    assert_eq!(Bench::new().call(&large), large);
}

#[test]
fn results_of_tasks_are_capped() {
    let rows: Value = (0..5_000).collect();
    let large = json!({"content": [text(&log("step"))], "structuredContent": {"rows": rows}});
    let state = json!({"taskId": "t", "status": "completed", "result": large});
    for created in [json!({"task": {"taskId": "t"}}), json!({"resultType": "task", "taskId": "t"})] {
        let mut bench = Bench::new();
        bench.exchange("tools/list", json!({}), &json!({"tools": [{"name": "tool"}]}));
        assert_eq!(bench.call(&created), created);
        let notice = json!({"jsonrpc": "2.0", "method": "notifications/tasks", "params": state});
        for result in [
            bench.exchange("tasks/result", json!({"taskId": "t"}), &large),
            bench.exchange("tasks/get", json!({"taskId": "t"}), &state)["result"].take(),
            bench.server(&notice).0[0]["params"]["result"].take(),
        ] {
            assert_capped(&result);
            assert_eq!(result["structuredContent"]["rows"][1], 1);
        }
    }
}

#[test]
fn a_server_request_with_the_same_id_is_not_the_answer() {
    let mut bench = Bench::new();
    bench.client(&request(1, "tools/call", json!({"name": "tool"})));
    let large = json!({"content": [text(&log("step"))]});
    let (question, reply) = (request(1, "sampling/createMessage", large.clone()), response(1, &large));
    assert_eq!(bench.server(&question), (vec![question], vec![]));
    assert_eq!(bench.client(&reply), (vec![], vec![reply.clone()]));
    assert_capped(&bench.server(&reply).0[0]["result"]);
}

#[test]
fn odd_spellings_neither_escape_the_cap_nor_change() {
    let mut bench = Bench::new();
    bench.relay.handle_client(br#"{"id":"\u00e9","method":"tools\/call","params":{"name":"\ud800"}}"#);
    let kept = r#""\udc00":{"n": 1.50e400, "s":"\ud83d"}"#;
    let large = format!(r"\ud83d{}", r"a line\n".repeat(5_000));
    let line = format!(r#"{{"result":{{"content":[{{"type":"text","text":"{large}"}}],{kept}}},"id":"é"}}"#);
    let sent = bench.relay.handle_server(line.as_bytes());
    let capped = str::from_utf8(&sent.to_client[0]).unwrap();
    assert!(
        capped.contains(kept) && capped.contains("[snugfit:") && capped.len() < line.len() / 5,
        "{capped}"
    );
}

#[test]
fn a_result_that_arrives_cut_is_logged_once() {
    let logged = |arguments: Value, result: Value| {
        let mut bench = Bench::new();
        bench.client(&request(1, "tools/call", json!({"name": "rows", "arguments": arguments})));
        let listing = json!({"id": "snugfit/tools-list", "result": {"tools": [{"name": "rows"}]}});
        let lines = [response(1, &result), listing].map(|message| format!("{message}\n"));
        lines.iter().flat_map(|line| bench.relay.handle_server(line.as_bytes()).to_log).collect::<Vec<_>>()
    };
    let two_rows = json!({"content": vec![text("{\n  \"id\": 7\n}"); 2]});
    assert_eq!(logged(json!({"limit": 6}), two_rows), [""; 0]);
    let rows = json!({"content": [text("[1, 2, 3]")]});
    assert_eq!(
        logged(json!({"limit": 3}), rows.clone()),
        [r#"the result of "rows" seems incomplete: it has 3 rows, exactly the limit in its call"#]
    );
    assert!(logged(json!({"limit": 4}), rows).is_empty());
    let held = json!({"content": [], "structuredContent": {"rows": [log("a")], "has_more": true}});
    assert_eq!(logged(json!({}), held).len(), 1);
}
