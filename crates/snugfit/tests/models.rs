//! Names, overrides, derived budgets, and limits on bytes and images.

use serde_json::{Value, json};
use snugfit::{BudgetSource, ContextOverflow, Error, Invalid, InvalidKind, Options, fit, resolve_model};

fn window(name: &str) -> Option<u64> {
    resolve_model(name, &Options::default()).window
}

/// A one-message request to `model`, with `fields` added.
fn request(model: &str, fields: Value) -> String {
    let mut body = json!({"model": model, "messages": [{"role": "user", "content": "Hello"}]});
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    body.to_string()
}

fn budget(model: &str, fields: Value) -> u64 {
    fit(&request(model, fields), &Options::default()).unwrap().report.budget
}

fn fault(model: &str, fields: Value) -> Invalid {
    match fit(&request(model, fields), &Options::default()) {
        Err(Error::Invalid(invalid)) => invalid,
        other => panic!("{other:?}"),
    }
}

#[test]
fn names_resolve_as_people_write_them() {
    for (name, expected) in [
        (" GPT-4o ", 128_000),
        ("gpt-4o-2031-01-01", 128_000),
        ("openai:gpt-4.1", 1_047_576),
        ("ft:gpt-4o-mini-2024-07-18:acme:support:9abc", 128_000),
        ("gpt-4o-2024-08-06.ft-0e208cf", 128_000),
        ("openrouter/anthropic/claude-sonnet-4.5:nitro", 200_000),
        ("claude-sonnet-4-0", 200_000),
        ("claude-3-5-haiku-latest", 200_000),
        ("claude-opus-5-6", 1_000_000),
        ("us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0", 200_000),
        ("arn:aws:bedrock:us-east-1:1234:inference-profile/global.anthropic.claude-opus-4-6-v1", 1_000_000),
        ("projects/p/locations/l/publishers/anthropic/models/claude-opus-4-5@20251101", 200_000),
        ("models/gemini-2.5-pro", 1_048_576),
        ("gpt-oss:120b-cloud", 131_072),
        ("deepseek-ai/DeepSeek-R1", 64_000),
        ("us.deepseek.r1-v1:0", 128_000),
        ("deepinfra/deepseek-ai/DeepSeek-R1", 163_840),
    ] {
        assert_eq!(window(name), Some(expected), "{name}");
    }
}

#[test]
fn no_window_is_guessed() {
    let names = "gpt-4o-mine gpt-4o-0999 gpt claude claude-opus-9 gpt-oss:20b ollama/qwen3-32b 模型-é / : ft: \
                 arn:aws:bedrock:us-east-1:1:application-inference-profile/abc zzzz";
    for name in names.split(' ').chain([""]) {
        assert_eq!(window(name), None, "{name}");
        assert_eq!(fault(name, json!({})).kind, InvalidKind::UnknownWindow);
    }
}

#[test]
fn each_provider_has_its_rule() {
    for reply in [json!(null), json!(1), json!(16_384)] {
        assert_eq!(budget("gpt-4o", json!({"max_tokens": reply})), 111_616);
    }
    assert_eq!(budget("gpt-4", json!({})), 6_144);
    assert_eq!(budget("gpt-4o", json!({"max_tokens": 32_000})), 96_000);
    assert_eq!(budget("gpt-5", json!({"max_completion_tokens": 128_000})), 272_000);
    assert_eq!(budget("gpt-5", json!({"snugfit": {"window": 400_000}})), 272_000);
    let claude = json!({"system": "Be brief.", "max_tokens": 32_000});
    assert_eq!(budget("claude-sonnet-4-5", claude.clone()), 183_616);
    assert_eq!(budget("claude-opus-4-1", claude), 150_000);
    let gemini = r#"{"model": "gemini-2.5-pro", "contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}"#;
    assert_eq!(fit(gemini, &Options::default()).unwrap().report.budget, 1_048_576);
    assert_eq!(fault("gpt-4", json!({"max_tokens": 8_192})).kind, InvalidKind::NoRoom);
}

#[test]
fn ollama_serves_the_window_that_it_is_asked_for() {
    let body = request("qwen3-32b", json!({"options": {"num_ctx": 4096}, "snugfit": {"window": 8192}}));
    let report = fit(&body, &Options::default()).unwrap().report;
    assert_eq!((report.budget, report.budget_from), (3_072, BudgetSource::Server));
    assert!(fault("qwen3-32b", json!({"snugfit": {"format": "ollama"}})).why.contains("num_ctx"));
}

#[test]
fn overrides_win_and_apply_only_to_their_model() {
    let with = |models: Value| json!({"snugfit": {"models": models}});
    assert_eq!(budget("mine", with(json!({"Mine": {"like": "gpt-5"}}))), 272_000);
    assert_eq!(budget("mine", with(json!({"mine": {"input_cap": 900}}))), 900);
    assert_eq!(budget("azure/gpt-4o-2024-08-06", with(json!({"gpt-4o": {"window": 4000}}))), 3_000);
    for other in ["azure/gpt-4o", "ft:gpt-4o:acme::id", "gpt-4"] {
        assert_eq!(budget("gpt-4o", with(json!({other: {"window": 4000}}))), 111_616, "{other}");
    }
    assert_eq!(fault("a:8b", with(json!({"a:8b": {"like": "qwen3-8b"}}))).kind, InvalidKind::UnknownWindow);
    assert_eq!(fault("mine", with(json!({"mine": {"widow": 1}}))).at, "snugfit.models.mine");
}

/// A request to Claude in which each user message has this many images, of `bytes` each.
fn album(turns: &[usize], bytes: usize) -> String {
    let source = json!({"type": "base64", "media_type": "image/png", "data": "A".repeat(bytes)});
    let mut messages = Vec::new();
    for &images in turns {
        let mut content = vec![json!({"type": "image", "source": source}); images];
        content.push(json!({"type": "text", "text": "And these?"}));
        messages.push(json!({"role": "user", "content": content}));
        messages.push(json!({"role": "assistant", "content": "Seen."}));
    }
    messages.pop();
    json!({"model": "claude-haiku-4-5", "max_tokens": 100, "messages": messages}).to_string()
}

fn refusal(body: &str, options: &Options) -> ContextOverflow {
    match fit(body, options) {
        Err(Error::Overflow(overflow)) => *overflow,
        other => panic!("{other:?}"),
    }
}

#[test]
fn images_are_held_to_the_providers_limit_whatever_the_budget() {
    let options = Options::with_budget(10_000_000);
    let body = album(&[5; 30], 40);
    let images = fit(&body, &options).unwrap().body.matches("image/png").count();
    assert!((5..=100).contains(&images), "{images}");
    assert_eq!(fit(&body, &Options { max_images: Some(150), ..options.clone() }).unwrap().body, body);

    let overflow = refusal(&album(&[0, 101], 40), &options);
    assert_eq!(overflow.breakdown.images.map(|over| (over.needed, over.limit)), Some((101, 100)));
    assert!(overflow.to_string().contains("over the limit on images"));
}

#[test]
fn bytes_are_held_to_their_limit() {
    let body = album(&[1; 30], 4_000);
    for limit in (15_000..120_000).step_by(7_001) {
        let options = Options { max_bytes: Some(limit), ..Options::with_budget(10_000_000) };
        let fitted = fit(&body, &options).unwrap().body;
        assert!(fitted.len() as u64 <= limit && fitted.contains("image/png"), "{limit}");
    }
    let options = Options { max_bytes: Some(15_000), ..Options::default() };
    let breakdown = refusal(&album(&[0, 1], 20_000), &options).breakdown;
    assert!(breakdown.bytes.is_some_and(|over| over.needed > 20_000) && breakdown.images.is_none());
    assert_eq!(breakdown.largest[0].at.to_string(), "messages[2]");
    assert!(breakdown.remedies.iter().any(|remedy| remedy.contains("max_bytes")));
}

#[test]
fn gemini_takes_more_inline_data_than_vertex_is_known_to() {
    let part = json!({"inlineData": {"mimeType": "image/png", "data": "A".repeat(21_000_000)}});
    let body = json!({"contents": [{"parts": [part]}]}).to_string();
    let fits = |model: &str| fit(&body, &Options { model: Some(model.into()), ..Options::default() }).is_ok();
    assert!(fits("gemini-2.5-pro") && !fits("vertex/gemini-2.5-pro"));
}
