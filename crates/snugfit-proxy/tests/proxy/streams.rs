//! Replies that arrive in pieces, and those that never finish.

use std::io;

use http_body_util::BodyExt;
use serde_json::json;
use snugfit::Options;
use snugfit_proxy::Ending;

use crate::rig::*;

const EVENT: &str = "data: {\"choices\": [{\"delta\": {\"content\": \"Hi\"}}]}\n\n";

#[tokio::test]
async fn each_piece_is_passed_on_before_the_next_exists() {
    let (mock, mut feeds) = Mock::streaming();
    let mut proxy = Running::new(mock.config(Options::default()));
    let mut body = proxy.open(CHAT, &[], hello()).await.into_body();
    let mut feed = feeds.recv().await.unwrap();
    for piece in [EVENT, "data: {\"choices\": [], \"usage\": {\"prompt_", "tokens\": 11}}\n\n"] {
        feed.send_data(piece.into()).await.unwrap();
        assert_eq!(next_data(&mut body).await, piece);
    }
    drop(feed);
    assert!(body.frame().await.is_none());
    let (ending, report) = proxy.finished.recv().await.unwrap();
    assert_eq!((ending, report.unwrap().used), (Ending::Delivered, Some(11)));
}

#[tokio::test]
async fn an_overflow_inside_a_stream_is_retried_unseen() {
    let mock = Mock::new(|seen| {
        let error = json!({"type": "error", "error": {"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."}});
        let event = if seen.tokens() > 7000 {
            error
        } else {
            json!({"type": "response.output_text.delta", "delta": "Hi"})
        };
        let (mut feed, reply) = stream();
        tokio::spawn(async move {
            for event in [json!({"type": "response.created"}), event] {
                feed.send_data(format!("data: {event}\n\n").into()).await.unwrap();
            }
        });
        reply
    });
    let proxy = Running::new(mock.config(Options::with_budget(10_000)));
    let body = json!({"model": "gpt-4o", "stream": true, "input": conversation("", 20)["messages"]});
    let text = proxy.open("/v1/responses", &[], body.to_string()).await.collect().await.unwrap().to_bytes();
    let text = std::str::from_utf8(&text).unwrap();
    assert_eq!((text.matches("response.created").count(), mock.seen().len()), (1, 2));
    assert!(text.contains("Hi") && !text.contains("error"), "{text}");
}

#[tokio::test]
async fn a_stream_that_breaks_or_stalls_does_not_end_cleanly() {
    for (path, breaks) in [(CHAT, true), (CHAT, false), ("/v1/other", true), ("/v1/other", false)] {
        let (mock, mut feeds) = Mock::streaming();
        let mut config = mock.config(Options::default());
        if !breaks {
            config.limits.idle_timeout = 5 * SHORT;
        }
        let mut proxy = Running::new(config);
        let mut body = proxy.open(path, &[], hello()).await.into_body();
        let mut feed = feeds.recv().await.unwrap();
        feed.send_data(EVENT.into()).await.unwrap();
        assert_eq!(next_data(&mut body).await, EVENT);
        if breaks {
            feed.abort(io::ErrorKind::ConnectionReset.into());
        }
        assert!(body.frame().await.unwrap().is_err());
        if path == CHAT {
            assert_eq!(proxy.ending().await, Ending::Failed);
        }
    }
}

#[tokio::test]
async fn a_client_that_leaves_cancels_the_call() {
    for head in
        ["", "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"]
    {
        let (upstream, address) = listener();
        let mut proxy = Running::new(config(&format!("http://{address}"), Options::default()));
        let mut client = proxy.write(&raw_post(CHAT, &hello())).await;
        let (mut call, _) = upstream.accept().await.unwrap();
        read_until(&mut call, &hello()).await;
        if !head.is_empty() {
            tokio::io::AsyncWriteExt::write_all(&mut call, head.as_bytes()).await.unwrap();
            read_until(&mut client, "\r\n\r\n").await;
        }
        drop(client);
        assert_eq!(read_until(&mut call, "\n").await, "");
        assert_eq!(proxy.ending().await, Ending::Cancelled);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_open_streams_each_get_their_own_bytes() {
    const STREAMS: usize = 1000;
    // Client, proxy and upstream are all in this process.
    assert!(rlimit::increase_nofile_limit(8192).unwrap() > 4500);
    let all_open = std::sync::Arc::new(tokio::sync::Barrier::new(STREAMS));
    let mock = Mock::new(move |seen| {
        let ((mut feed, reply), name, all_open) = (stream(), seen.uri.clone(), all_open.clone());
        tokio::spawn(async move {
            for piece in 0..3 {
                feed.send_data(format!(": {name} {piece}\n\n").into()).await.unwrap();
                all_open.wait().await;
            }
        });
        reply
    });
    let proxy = std::sync::Arc::new(Running::new(mock.config(Options::default())));
    let mut clients = tokio::task::JoinSet::new();
    for path in (0..STREAMS).map(|number| format!("{CHAT}?n={number}")) {
        let proxy = proxy.clone();
        clients.spawn(async move {
            let text = proxy.open(&path, &[], hello()).await.collect().await.unwrap().to_bytes();
            assert_eq!(text, format!(": {path} 0\n\n: {path} 1\n\n: {path} 2\n\n"));
        });
    }
    clients.join_all().await;
}
