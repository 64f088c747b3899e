//! Calls to models: fitting, refusing, retrying and observing.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use serde_json::{Value, json};
use snugfit::Options;
use snugfit_proxy::Ending;

use crate::rig::*;

const SIGNED: (&str, &str) =
    ("authorization", "AWS4-HMAC-SHA256 Credential=AKID/20270101/r/bedrock/aws4_request, Signature=1");

fn six_formats() -> [(&'static str, Value); 6] {
    let role = |is_user, other| if is_user { "user" } else { other };
    let gemini: Vec<_> = turns(20)
        .map(|(user, text)| json!({"role": role(user, "model"), "parts": [{"text": text}]}))
        .collect();
    let bedrock: Vec<_> = turns(20)
        .map(|(user, text)| json!({"role": role(user, "assistant"), "content": [{"text": text}]}))
        .collect();
    [
        (CHAT, conversation("gpt-4o", 20)),
        ("/v1/responses", json!({"model": "gpt-4o", "input": conversation("", 20)["messages"]})),
        ("/v1/messages", conversation("claude-sonnet-4-5", 20)),
        ("/v1beta/models/gemini-2.5-pro:generateContent", json!({"contents": gemini})),
        ("/model/amazon.nova-pro-v1%3A0/converse", json!({"messages": bedrock})),
        ("/api/chat", conversation("llama3", 20)),
    ]
}

#[tokio::test]
async fn a_request_that_fits_arrives_as_it_was_sent() {
    let mock = Mock::new(|_| {
        let mut reply = reply(429, json!({"error": {"message": "Rate limit reached"}}));
        reply.headers_mut().insert("retry-after", 7.into());
        reply.headers_mut().insert("keep-alive", "timeout=5".parse().unwrap());
        reply
    });
    let proxy = Running::new(mock.config(Options::with_budget(1000)));
    let headers =
        [("anthropic-beta", "x"), ("accept-encoding", "br"), ("connection", "x-hop"), ("x-hop", "1")];
    let answer = proxy.post_with("/v1/chat/completions?v=1", &headers, hello()).await;

    let [seen] = &mock.seen()[..] else { panic!("a rate limit was retried") };
    assert_eq!((seen.text(), &*seen.uri), (&*hello(), "/v1/chat/completions?v=1"));
    assert_eq!(seen.headers["anthropic-beta"], "x");
    assert_eq!(seen.headers["accept-encoding"], "identity");
    assert!(!seen.headers.contains_key("x-hop"));
    assert_eq!((answer.status, answer.header("retry-after"), answer.header("keep-alive")), (429, "7", ""));
    assert_eq!((answer.header("x-snugfit-status"), answer.header("x-snugfit-budget")), ("unchanged", "1000"));
    assert_eq!(answer.header("x-snugfit-tokens"), seen.tokens().to_string());
}

#[tokio::test]
async fn every_format_is_fitted_or_refused_in_its_own_shape() {
    let mock = Mock::ok();
    let fitting = Running::new(mock.config(Options::with_budget(3000)));
    let mut refusing = Running::new(mock.config(Options::with_budget(100)));
    for (path, body) in six_formats() {
        assert_eq!(fitting.post(path, &body).await.header("x-snugfit-status"), "fitted", "{path}");
        assert!(
            mock.last().text().contains("[snugfit:") && mock.last().body.len() < body.to_string().len() / 2
        );

        let refusal = refusing.post(path, &body).await;
        assert_eq!((refusal.status, refusal.header("x-snugfit-status")), (400, "overflow"), "{path}");
        assert!(refusal.json.to_string().contains("\"largest\""));
        assert_eq!(refusal.header("x-amzn-errortype").is_empty(), !path.ends_with("converse"));
        assert_eq!(refusing.ending().await, Ending::Refused);
    }
    assert_eq!(mock.seen().len(), 6);
}

#[tokio::test]
async fn a_large_request_gives_the_same_bytes_as_the_library() {
    let (mock, body) = (Mock::ok(), conversation("gpt-4o", 200).to_string());
    let options = Options::with_budget(20_000);
    Running::new(mock.config(options.clone())).post(CHAT, &body).await;
    assert_eq!(mock.last().text(), snugfit::fit(&body, &options).unwrap().body);
}

#[tokio::test]
async fn a_refusal_is_retried_and_remembered() {
    let mock = limited_to(4000);
    let proxy = Running::new(mock.config(Options::default()));
    let first = proxy.post(CHAT, conversation("gpt-4o", 20)).await;
    assert_eq!((first.status, first.header("x-snugfit-retries"), mock.seen().len()), (200, "1", 2));
    let second = proxy.post(CHAT, conversation("gpt-4o", 21)).await;
    assert_eq!((second.status, second.header("x-snugfit-retries"), mock.seen().len()), (200, "", 3));
}

#[tokio::test]
async fn the_third_refusal_reaches_the_client() {
    let error = json!({"error": {"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."}});
    let sent = error.clone();
    let mock = Mock::new(move |_| reply(400, sent.clone()));
    let answer = Running::new(mock.config(Options::default())).post(CHAT, conversation("gpt-4o", 100)).await;
    assert_eq!((answer.status, answer.json, mock.seen().len()), (400, error, 3));
}

#[tokio::test]
async fn findings_from_a_plain_reply_reach_its_headers() {
    let mock = Mock::new(|_| reply(200, json!({"choices": [], "usage": {"prompt_tokens": 2048}})));
    let answer = Running::new(mock.config(Options::default())).post(CHAT, conversation("mine", 20)).await;
    assert_eq!((answer.header("x-snugfit-used"), answer.header("x-snugfit-budget")), ("2048", ""));
    for finding in ["unknown_window", "truncated_upstream"] {
        assert!(answer.header("x-snugfit-findings").contains(finding), "{:?}", answer.headers);
    }
}

#[tokio::test]
async fn observing_changes_nothing() {
    let (mock, body) = (limited_to(4000), conversation("gpt-4o", 20).to_string());
    let mut config = mock.config(Options::with_budget(3000));
    config.upstreams[0].observe = true;
    let proxy = Running::new(config);
    let answer = proxy.post(CHAT, &body).await;
    assert_eq!((answer.status, mock.seen().len(), mock.last().text()), (400, 1, &*body));
    assert!(answer.header("x-snugfit-findings").contains("over_budget"));
    assert_eq!(proxy.post_with(CHAT, &[("content-encoding", "br")], hello()).await.status, 200);
}

#[tokio::test]
async fn a_signed_request_is_never_edited() {
    let mock = Mock::ok();
    let proxy = Running::new(mock.config(Options::with_budget(3000)));
    proxy.post_with(CHAT, &[SIGNED, ("accept-encoding", "gzip")], hello()).await;
    assert_eq!(mock.last().headers["accept-encoding"], "gzip");
    let answer = proxy.post_with(CHAT, &[SIGNED], conversation("gpt-4o", 20).to_string()).await;
    assert_eq!((answer.status, mock.seen().len()), (400, 1));
    assert!(answer.json.to_string().contains("signature"));
}

#[tokio::test]
async fn a_body_that_is_no_request_is_left_to_the_provider() {
    let mock = Mock::ok();
    let proxy = Running::new(mock.config(Options::default()));
    assert_eq!(proxy.post(CHAT, "{nonsense").await.header("x-snugfit-status"), "unread");
    assert_eq!(mock.last().text(), "{nonsense");
    let misspelt = proxy.post(CHAT, hello().replacen('{', r#"{"snugfit": {"budgte": 1},"#, 1)).await;
    assert_eq!((misspelt.status, misspelt.header("x-snugfit-status")), (400, "invalid"));
}

pub fn compress(encoding: &str, text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    match encoding {
        "gzip" => GzEncoder::new(&mut bytes, Compression::fast()).write_all(text.as_bytes()).unwrap(),
        "deflate" => ZlibEncoder::new(&mut bytes, Compression::fast()).write_all(text.as_bytes()).unwrap(),
        _ => ruzstd::encoding::compress(
            text.as_bytes(),
            &mut bytes,
            ruzstd::encoding::CompressionLevel::Fastest,
        ),
    }
    bytes
}

#[tokio::test]
async fn a_compressed_request_is_fitted() {
    let mock = Mock::ok();
    let proxy = Running::new(mock.config(Options::with_budget(3000)));
    for encoding in ["gzip", "deflate", "zstd"] {
        let headers = [("content-encoding", encoding)];
        proxy.post_with(CHAT, &headers, compress(encoding, &hello())).await;
        assert_eq!(mock.last().body, compress(encoding, &hello()));
        assert_eq!(mock.last().headers["content-encoding"], encoding);

        proxy.post_with(CHAT, &headers, compress(encoding, &conversation("gpt-4o", 20).to_string())).await;
        assert!(mock.last().tokens() <= 3000 && !mock.last().headers.contains_key("content-encoding"));
        assert_eq!(proxy.post_with(CHAT, &headers, hello()).await.status, 400);
    }
    assert_eq!(proxy.post_with(CHAT, &[("content-encoding", "br")], hello()).await.status, 415);
}

#[tokio::test]
async fn a_fatal_finding_is_refused_unsent_unless_the_proxy_only_observes() {
    let call = json!({"id": "c", "type": "function", "function": {"name": "list", "arguments": "{}"}});
    let body = json!({"model": "gpt-4o", "messages": [
        {"role": "user", "content": "List them all."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": r#"{"data": [1, 2], "has_more": true}"#},
    ]});
    let mock = Mock::ok();
    let mut config =
        mock.config(Options::default().overridden_by(r#"{"fail_on": ["incomplete_input"]}"#).unwrap());
    let metrics = std::sync::Arc::new(snugfit_proxy::Metrics::new(&config.upstreams));
    let mut proxy = Running::of(snugfit_proxy::Proxy::new(config.clone()).with_observer(metrics.clone()));
    let answer = proxy.post(CHAT, &body).await;
    assert_eq!((answer.status, answer.header("x-snugfit-status")), (400, "rejected"));
    assert_eq!(answer.header("x-snugfit-findings"), "incomplete_input");
    assert!(answer.json["error"]["message"].as_str().unwrap().contains("has_more"), "{}", answer.json);
    assert_eq!((proxy.ending().await, mock.seen().len()), (Ending::Refused, 0));
    let metrics = metrics.to_string();
    assert!(metrics.contains(r#"status="rejected""#) && !metrics.contains(r#"stage="sent""#), "{metrics}");

    config.upstreams[0].observe = true;
    let answer = Running::new(config).post(CHAT, &body).await;
    assert_eq!((answer.status, answer.header("x-snugfit-findings")), (200, "incomplete_input"));
    assert_eq!(mock.last().text(), body.to_string());
}
