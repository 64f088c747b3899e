//! Learning the window from local servers.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use snugfit::Options;

use crate::rig::*;

fn probing(url: &str) -> Running {
    let mut config = config(url, Options::default());
    config.upstreams[0].probe = true;
    Running::new(config)
}

fn serving(path: &'static str, answer: Value) -> Mock {
    Mock::new(move |seen| match seen.uri.split('?').next() {
        Some(CHAT) => reply(200, json!({})),
        Some(asked) if asked == path && seen.headers["authorization"] == "k" => reply(200, answer.clone()),
        _ => reply(404, json!({})),
    })
}

fn count(mock: &Mock, path: &str) -> usize {
    mock.seen().iter().filter(|seen| seen.uri == path).count()
}

#[tokio::test]
async fn the_served_window_wins_over_the_training_size() {
    let instance = json!({"id": "mine", "config": {"context_length": 4096}});
    let other = json!({"id": "other", "max_model_len": 2048});
    for (path, answer) in [
        ("/props", json!({"default_generation_settings": {"n_ctx": 4096}})),
        ("/v1/models", json!({"data": [other, {"id": "mine", "max_model_len": 4096}]})),
        (
            "/v1/models",
            json!({"data": [other, {"id": "base", "max_model_len": 4096}, {"id": "mine", "parent": "base"}]}),
        ),
        (
            "/api/v1/models",
            json!({"models": [{"key": "k", "max_context_length": 131_072, "loaded_instances": [instance]}]}),
        ),
    ] {
        let mock = serving(path, answer);
        let answer = probing(&format!("{}/v1", mock.url))
            .post_with(CHAT, &[("authorization", "k")], conversation("mine", 20).to_string())
            .await;
        assert_eq!(answer.header("x-snugfit-status"), "fitted", "{path}");
        assert!((2049..4096).contains(&answer.header("x-snugfit-budget").parse().unwrap()), "{path}");
    }
}

#[tokio::test]
async fn a_server_that_does_not_say_is_asked_once_for_many_calls() {
    let mock = serving("/v1/models", json!({"data": [{"id": "mine", "meta": {"n_ctx_train": 131_072}}]}));
    let proxy = probing(&mock.url);
    let call = || proxy.post_with(CHAT, &[("authorization", "k")], conversation("mine", 20).to_string());
    tokio::join!(call(), call(), call());
    assert_eq!(call().await.header("x-snugfit-findings"), "unknown_window");
    assert_eq!((count(&mock, "/v1/models"), count(&mock, CHAT)), (1, 4));
}

fn ollama(reads: Option<u64>) -> Mock {
    let is_loaded = AtomicBool::new(false);
    Mock::new(move |seen| match &*seen.uri {
        "/api/ps" if is_loaded.load(Ordering::SeqCst) => {
            reply(200, json!({"models": [{"name": "mine:latest", "context_length": 4096}]}))
        }
        "/api/ps" => reply(200, json!({"models": []})),
        "/api/generate" => {
            is_loaded.store(true, Ordering::SeqCst);
            reply(200, json!({"done": true}))
        }
        "/api/chat" => reply(200, json!({"done": true, "prompt_eval_count": reads})),
        _ => reply(404, json!({})),
    })
}

#[tokio::test]
async fn ollama_loads_the_model_so_that_the_first_call_is_fitted() {
    let mock = ollama(None);
    let answer = probing(&mock.url).post("/api/chat", conversation("mine", 20)).await;
    assert_eq!(answer.header("x-snugfit-status"), "fitted");
    assert!(mock.last().tokens() < 4096);
}

#[tokio::test]
async fn a_requests_own_num_ctx_wins_and_loads_nothing() {
    let (mock, mut body) = (ollama(None), conversation("mine", 20));
    body["options"] = json!({"num_ctx": 32_768});
    let answer = probing(&mock.url).post("/api/chat", body).await;
    assert_eq!((answer.header("x-snugfit-status"), mock.seen().len()), ("unchanged", 1));
}

#[tokio::test]
async fn low_usage_has_the_server_asked_again() {
    let mock = ollama(Some(100));
    let proxy = probing(&mock.url);
    for loads in 1..=2 {
        proxy.post("/api/chat", conversation("mine", 5)).await;
        assert_eq!(count(&mock, "/api/generate"), loads);
    }
}
