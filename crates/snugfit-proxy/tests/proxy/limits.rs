//! The budget on memory, and shutdown.

use http_body_util::BodyExt;
use snugfit::Options;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::calls::compress;
use crate::rig::*;

#[tokio::test]
async fn bodies_share_a_budget_and_give_it_back_when_their_replies_begin() {
    let (mock, _feeds) = Mock::streaming();
    let mut config = mock.config(Options::default());
    config.limits.buffer_bytes = 10_000;
    let proxy = Running::new(config);
    let padded = |size: usize| format!("{}{}", hello(), " ".repeat(size - hello().len()));
    assert_eq!(proxy.post(CHAT, padded(10_001)).await.status, 413);
    let swelling = compress("gzip", &padded(1 << 20).replace("Grüße", ""));
    assert_eq!(proxy.post_with(CHAT, &[("content-encoding", "gzip")], swelling).await.status, 413);

    // The interim reply shows that this request has its share.
    let head = format!("POST {CHAT} HTTP/1.1\r\nhost: p\r\n");
    let mut holder =
        proxy.write(&format!("{head}expect: 100-continue\r\ncontent-length: 9000\r\n\r\n")).await;
    assert!(read_until(&mut holder, "\r\n\r\n").await.contains("100"));
    let chunked = format!("{head}transfer-encoding: chunked\r\n\r\n1000\r\n{}\r\n0\r\n\r\n", padded(0x1000));
    assert!(read_until(&mut proxy.write(&chunked).await, "\n").await.contains("503"));

    let mut waiter = proxy.write(&raw_post(CHAT, &padded(9000))).await;
    holder.write_all(padded(9000).as_bytes()).await.unwrap();
    for client in [&mut holder, &mut waiter] {
        assert!(read_until(client, "\n").await.contains("200"));
    }
    assert!(read_until(&mut proxy.write(&chunked).await, "\n").await.contains("200"));
}

#[tokio::test]
async fn shutdown_lets_a_stream_finish_and_takes_no_new_client() {
    let (mock, mut feeds) = Mock::streaming();
    let proxy = Running::new(mock.config(Options::default()));
    let mut idle = proxy.write("GET /snugfit/health HTTP/1.1\r\nhost: p\r\n\r\n").await;
    assert!(read_until(&mut idle, "}").await.contains(r#""status":"ok""#));
    let reply = proxy.open(CHAT, &[], hello()).await;
    proxy.stop.send(()).unwrap();
    assert_eq!(read_until(&mut idle, "\n").await, "");
    assert!(TcpStream::connect(proxy.address).await.is_err());
    feeds.recv().await.unwrap().send_data("the end".into()).await.unwrap();
    assert_eq!(reply.collect().await.unwrap().to_bytes(), "the end");
    assert_eq!(proxy.served.await.unwrap(), 0);
}

#[tokio::test]
async fn shutdown_cuts_a_stream_that_outlasts_it() {
    let (mock, _feeds) = Mock::streaming();
    let mut config = mock.config(Options::default());
    config.limits.shutdown_timeout = SHORT;
    let proxy = Running::new(config);
    let reply = proxy.open(CHAT, &[], hello()).await;
    proxy.stop.send(()).unwrap();
    assert!(reply.collect().await.is_err());
    assert_eq!(proxy.served.await.unwrap(), 1);
}
