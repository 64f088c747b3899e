//! What is not a call to a model, and where requests may go.

use serde_json::json;
use snugfit::Options;
use tokio::io::AsyncWriteExt;

use crate::rig::*;

#[tokio::test]
async fn other_paths_are_untouched() {
    let (mock, body) = (Mock::ok(), conversation("gpt-4o", 20).to_string());
    let proxy = Running::new(mock.config(Options::with_budget(100)));
    let answer =
        proxy.post_with("/v1/messages/count_tokens", &[("accept-encoding", "br")], body.clone()).await;
    assert_eq!((answer.status, answer.header("x-snugfit-status"), mock.last().text()), (200, "", &*body));
    assert_eq!(mock.last().headers["accept-encoding"], "br");

    read_until(&mut proxy.write("GET /v1/chat/completions HTTP/1.1\r\nhost: p\r\n\r\n").await, "{}").await;
    assert_eq!(mock.last().headers.keys().collect::<Vec<_>>(), ["host"]);
}

#[tokio::test]
async fn an_upload_is_passed_on_before_it_ends() {
    let (upstream, address) = listener();
    let proxy = Running::new(config(&format!("http://{address}"), Options::default()));
    let _client =
        proxy.write("PUT /v1/files HTTP/1.1\r\nhost: p\r\ncontent-length: 999999999\r\n\r\nstart").await;
    let arrived = read_until(&mut upstream.accept().await.unwrap().0, "start").await;
    assert!(
        arrived.starts_with("PUT /v1/files") && arrived.contains("content-length: 999999999"),
        "{arrived}"
    );
}

#[tokio::test]
async fn a_websocket_is_carried_both_ways() {
    const UPGRADE: &str = "connection: Upgrade\r\nupgrade: websocket\r\n\r\n";
    let (upstream, address) = listener();
    let proxy = Running::new(config(&format!("http://{address}"), Options::default()));
    let mut client = proxy.write(&format!("GET /v1/realtime HTTP/1.1\r\nhost: p\r\n{UPGRADE}")).await;
    let (mut server, _) = upstream.accept().await.unwrap();
    assert!(read_until(&mut server, "\r\n\r\n").await.contains("upgrade: websocket"));
    server.write_all(format!("HTTP/1.1 101 Switching Protocols\r\n{UPGRADE}down").as_bytes()).await.unwrap();
    let reply = read_until(&mut client, "down").await;
    assert!(reply.starts_with("HTTP/1.1 101") && reply.ends_with("down"), "{reply}");
    client.write_all(b"up").await.unwrap();
    assert_eq!(read_until(&mut server, "up").await, "up");
}

#[tokio::test]
async fn nothing_in_a_request_or_reply_chooses_another_server() {
    let other = Mock::ok();
    let (location, host) = (other.url.clone(), other.url.trim_start_matches("http://"));
    let mock = Mock::new(move |_| {
        let mut reply = reply(307, json!({}));
        reply.headers_mut().insert("location", location.parse().unwrap());
        reply
    });
    let proxy = Running::new(config(&format!("{}/team", mock.url), Options::default()));
    for target in [format!("{}{CHAT}", other.url), format!("//{host}/x"), format!("/@{host}/x")] {
        let answer = proxy.post_with(&target, &[("host", host)], hello()).await;
        assert_eq!((answer.status, answer.header("location")), (307, &*other.url));
        assert!(mock.last().uri.starts_with("/team/"));
        assert_eq!(mock.last().headers["host"], mock.url.trim_start_matches("http://"));
    }
    assert_eq!(proxy.post("/../admin", "").await.status, 400);
    let mut tunnel = proxy.write(&format!("CONNECT {host} HTTP/1.1\r\nhost: {host}\r\n\r\n")).await;
    assert!(read_until(&mut tunnel, "\n").await.contains("400"));
    assert_eq!((other.seen().len(), mock.seen().len()), (0, 3));
}
