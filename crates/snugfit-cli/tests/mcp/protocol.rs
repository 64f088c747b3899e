use super::*;

fn names(list: &Value) -> Vec<&str> {
    list["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn lines_that_need_no_change_pass_byte_for_byte() {
    let deep = format!("{}{}\n", "[".repeat(10_000), "]".repeat(10_000));
    let mut bench = Bench::new();
    for line in [
        &b"{ \"id\" : 1.0, \"method\":\"tools/call\", \"params\":{\"name\":\"\\ud83d\"} }\r\n"[..],
        b"{\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"\\udc00 \xff\"}]},  \"id\":1}\n",
        b"\xef\xbb\xbf[ {\"id\":2,\"method\":\"ping\"} , 7 ]\n",
        b"Listening on stdio \xff\n",
        b"\n",
        b"[]\n",
        deep.as_bytes(),
    ] {
        let up = bench.relay.handle_client(line);
        let down = bench.relay.handle_server(line);
        assert_eq!([up.to_server, down.to_client], [[line], [line]]);
        assert!(up.to_client.is_empty() && down.to_server.is_empty());
    }
}

#[test]
fn read_more_is_listed_once_and_a_namesake_is_renamed() {
    let mut bench = Bench::new();
    let first = bench.exchange("tools/list", json!({}), &json!({"tools": [], "nextCursor": "2"}));
    assert_eq!((names(&first), &first["nextCursor"]), (vec!["read_more"], &json!("2")));
    let page = json!({"tools": [{"name": "a"}, {"name": "read_more"}, {"name": "server_read_more"}]});
    let second = bench.exchange("tools/list", json!({"cursor": "2"}), &page);
    assert_eq!(names(&second), ["a", "server_read_more", "server_server_read_more"]);
    let (_, to_server) = bench.client(&request(2, "tools/call", json!({"name": "server_read_more"})));
    assert_eq!(to_server, [request(2, "tools/call", json!({"name": "read_more"}))]);
}

#[test]
fn a_server_without_tools_gains_read_more() {
    for opening in ["initialize", "server/discover"] {
        let mut bench = Bench::new();
        let result = bench.exchange(opening, json!({}), &json!({"capabilities": {"prompts": {}}}));
        assert_eq!(result["capabilities"], json!({"prompts": {}, "tools": {}}));
        assert_eq!(names(&bench.client(&request(2, "tools/list", json!({}))).0[0]["result"]), ["read_more"]);
    }
    let mut bench = Bench::new();
    bench.client(&request(1, "tools/list", json!({"_meta": stateless()})));
    let list = bench.server(&json!({"id": 1, "error": {"code": -32601}})).0[0]["result"].take();
    assert_eq!((names(&list), &list["resultType"]), (vec!["read_more"], &json!("complete")));
}

#[test]
fn a_batch_is_handled_message_by_message() {
    let mut bench = Bench::new();
    let [own, other] =
        [(1, "read_more"), (2, "tool")].map(|(id, name)| request(id, "tools/call", json!({"name": name})));
    let (to_client, to_server) = bench.client(&json!([own, other]));
    assert_eq!((&to_client[0][0]["result"]["isError"], to_server), (&json!(true), vec![json!([other])]));
    let answers = json!([response(2, &json!({"content": [text(&log("step"))]}))]);
    assert_capped(&bench.server(&answers).0[0][0]["result"]);
}

#[test]
fn only_open_requests_get_errors_when_the_server_goes() {
    let mut bench = Bench::new();
    bench.exchange("ping", json!({}), &json!({}));
    bench.client(&json!([request(2, "ping", json!({})), request(3, "ping", json!({}))]));
    bench.client(&json!({"method": "notifications/cancelled", "params": {"requestId": 2}}));
    let error = json!({"jsonrpc": "2.0", "id": 3, "error": {"code": -32603, "message": "snugfit: gone"}});
    assert_eq!(parse(&bench.relay.handle_server_exit("gone").to_client), [error]);
}

#[test]
fn alone_it_refuses_what_it_does_not_offer() {
    let mut bench = Bench::of(Relay::alone);
    let future = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}});
    for (method, params, code) in [
        ("prompts/list", json!({}), -32601),
        ("tools/call", json!({"name": "other"}), -32602),
        ("server/discover", future, -32022),
    ] {
        assert_eq!(bench.client(&request(1, method, params)).0[0]["error"]["code"], code);
    }
    assert_eq!(parse(&bench.relay.handle_client(b"{\n").to_client)[0]["error"]["code"], -32700);
}

#[test]
fn no_answer_is_owed_to_a_subscription_or_to_a_probe_that_was_given_up() {
    let mut bench = Bench::new();
    bench.client(&request(7, "subscriptions/listen", json!({"_meta": stateless()})));
    assert!(!bench.relay.has_pending());
    bench.client(&request(8, "server/discover", json!({"_meta": stateless()})));
    bench.exchange("initialize", json!({}), &json!({"capabilities": {"tools": {}}}));
    assert!(!bench.relay.has_pending());
}

#[test]
fn an_answer_is_still_owed_to_a_handshake_that_was_repeated() {
    let mut bench = Bench::new();
    for id in [1, 2] {
        bench.client(&request(id, "initialize", json!({})));
    }
    assert_eq!(bench.relay.handle_server_exit("it died").to_client.len(), 2);
}
