//! Upstreams that stall, reset or send garbage, and clients that dawdle.

use std::time::Duration;

use http_body_util::BodyExt;
use snugfit::Options;
use snugfit_proxy::{Config, Ending};
use tokio::io::AsyncWriteExt;

use crate::rig::*;

const OTHER: &str = "/v1/files";
const JSON: &str = "content-type: application/json\r\n";
const CHUNKED: &str = "transfer-encoding: chunked\r\n";

#[derive(Clone, Copy)]
enum Then {
    Close,
    Reset,
    Stall,
}

/// An upstream that answers each request with these bytes.
fn sending(bytes: impl Into<Vec<u8>>, then: Then) -> Config {
    let ((listener, address), bytes) = (listener(), bytes.into());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            read_until(&mut stream, &hello()).await;
            let _ = stream.write_all(&bytes).await;
            match then {
                Then::Close => {}
                Then::Reset => stream.set_zero_linger().unwrap(),
                Then::Stall => drop(read_until(&mut stream, "\0").await),
            }
        }
    });
    config(&format!("http://{address}"), Options::default())
}

#[tokio::test]
async fn a_reply_whose_head_is_garbage_or_broken_is_a_502() {
    let heads: [Vec<u8>; 8] = [
        b"".into(),
        b"\x16\x03\x01\xff\0\xfe".into(),
        b"SSH-2.0-OpenSSH_9.2\r\n".into(),
        b"HTTP/1.1 9999 What\r\n\r\n".into(),
        b"HTTP/1.1 200 OK\r\ncontent-".into(),
        b"HTTP/1.1 200 OK\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\n{}".into(),
        b"HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: h2c\r\n\r\n".into(),
        format!("HTTP/1.1 200 OK\r\nx: {}\r\n\r\n", "x".repeat(2 << 20)).into(),
    ];
    for (number, head) in heads.iter().enumerate() {
        for then in [Then::Close, Then::Reset] {
            let mut proxy = Running::new(sending(head.clone(), then));
            for path in [CHAT, OTHER] {
                let reply = proxy.open(path, &[], hello()).await;
                assert_eq!(reply.status(), 502, "head {number} at {path}");
                assert_eq!(reply.headers()["x-snugfit-status"], "failed");
            }
            assert_eq!(proxy.ending().await, Ending::Failed);
        }
    }
}

#[tokio::test]
async fn an_upstream_that_hangs_up_is_reported_without_the_query() {
    let (upstream, address) = listener();
    let proxy = Running::new(config(&format!("http://{address}"), Options::default()));
    let hang_up = async { drop(upstream.accept().await) };
    let (answer, ()) = tokio::join!(proxy.post("/v1/chat/completions?key=secret", hello()), hang_up);
    assert_eq!((answer.status, answer.header("x-snugfit-status")), (502, "failed"));
    assert!(!answer.json.to_string().contains("secret"));
}

#[tokio::test]
async fn a_head_that_never_ends_is_a_504() {
    for start in ["", "HTTP/1.1 200 OK\r\n", "HTTP/1.1 100 Continue\r\n\r\n"] {
        let mut config = sending(start, Then::Stall);
        config.limits.upstream_timeout = SHORT;
        let proxy = Running::new(config);
        for path in [CHAT, OTHER] {
            assert_eq!(proxy.post(path, hello()).await.status, 504, "{start:?}");
        }
    }
}

#[tokio::test]
async fn a_body_that_does_not_arrive_whole_never_looks_whole() {
    let sized = format!("{JSON}content-length: 99\r\n\r\n{{");
    let chunked = format!("{JSON}{CHUNKED}\r\n1\r\n{{\r\n");
    let cases = [
        (&sized, Then::Close),
        (&sized, Then::Reset),
        (&sized, Then::Stall),
        (&chunked, Then::Close),
        (&format!("{chunked}not a size\r\n"), Then::Stall),
        (&format!("{JSON}\r\n{{"), Then::Stall),
    ];
    for (rest, then) in cases {
        for status in [200, 400] {
            let mut config = sending(format!("HTTP/1.1 {status} X\r\n{rest}"), then);
            config.limits.idle_timeout = SHORT;
            let mut proxy = Running::new(config);
            let reply = proxy.open(CHAT, &[], hello()).await;
            let is_own = [502, 504].contains(&reply.status().as_u16());
            assert!(is_own || reply.collect().await.is_err(), "{status} {rest:?}");
            assert_eq!(proxy.ending().await, Ending::Failed);
        }
    }
}

#[tokio::test]
async fn a_whole_body_of_garbage_is_passed_on_exactly() {
    let bodies = [
        (0..=255).collect::<Vec<u8>>().repeat(2_000),
        b"[".repeat(300_000),
        br#"{"usage":{"prompt_tokens":1e999"#.into(),
    ];
    for body in bodies {
        for (status, kind) in [(200, JSON), (400, JSON), (200, "content-type: text/event-stream\r\n")] {
            let head = format!("HTTP/1.1 {status} X\r\n{kind}content-length: {}\r\n\r\n", body.len());
            let mut proxy = Running::new(sending([head.as_bytes(), &body].concat(), Then::Close));
            let reply = proxy.open(CHAT, &[], hello()).await;
            assert_eq!(reply.status(), status);
            assert!(reply.collect().await.unwrap().to_bytes() == body);
            assert_eq!(proxy.ending().await, Ending::Delivered);
        }
    }
}

#[tokio::test]
async fn a_slow_client_is_let_go() {
    let (mock, mut feeds) = Mock::streaming();
    let mut config = mock.config(Options::default());
    config.limits.client_timeout = 5 * SHORT;
    let mut proxy = Running::new(config);
    let [request, upload] = [CHAT, OTHER].map(|path| raw_post(path, &hello()));
    let mut no_head = proxy.write(&request[..20]).await;
    let mut no_body = proxy.write(&request[..request.len() - 1]).await;
    let mut no_upload = proxy.write(&upload[..upload.len() - 1]).await;
    for client in [&mut no_body, &mut no_upload] {
        assert_eq!(read_until(client, "\n").await, "HTTP/1.1 408 Request Timeout\r\n");
    }
    assert_eq!(read_until(&mut no_head, "\n").await, "");
    assert_eq!(proxy.ending().await, Ending::Failed);

    let _never_reads = proxy.write(&request).await;
    let mut feed = feeds.recv().await.unwrap();
    while feed.send_data(": padding\n".repeat(10_000).into()).await.is_ok() {}
    assert_eq!(proxy.ending().await, Ending::Cancelled);
}

#[tokio::test]
async fn a_client_that_trickles_gives_up_its_seat_to_the_next() {
    let mock = Mock::ok();
    let mut config = mock.config(Options::default());
    (config.limits.client_timeout, config.limits.connections) = (5 * SHORT, 1);
    let proxy = Running::new(config);
    for start in ["x-endless: ", "content-length: 9999999\r\n\r\n"] {
        let mut trickler = proxy.write(&format!("POST {CHAT} HTTP/1.1\r\n{start}")).await;
        let trickle = async {
            while trickler.write_all(b"x").await.is_ok() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        assert_eq!(tokio::join!(trickle, proxy.post(CHAT, hello())).1.status, 200);
    }
    assert_eq!(mock.seen().len(), 2);
}
