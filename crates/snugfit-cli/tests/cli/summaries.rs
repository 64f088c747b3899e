//! `snugfit fit --summarizer`, against servers that work, fail and stall.

use std::path::Path;

use serde_json::{Value, json};

use crate::mock::Mock;
use crate::{feed, json_lines, run, snugfit};

const SUMMARY: &str = "They compared ferries.";
const KEY: &str = "sk-made-up-for-this-test";

pub fn chat() -> Value {
    let mut messages = vec![json!({"role": "user", "content": "Plan my trip."})];
    for turn in 0..8 {
        let reply = format!("Ferry {turn}. {}", "It leaves at nine. ".repeat(60));
        messages.extend([
            json!({"role": "assistant", "content": reply}),
            json!({"role": "user", "content": "Go on."}),
        ]);
    }
    json!({"model": "gpt-4o", "messages": messages})
}

pub fn completion(text: &str, finish_reason: &str) -> Value {
    json!({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}]})
}

fn fit(url: &str, flags: &str) -> (String, Value) {
    fit_in(tempfile::tempdir().unwrap().path(), url, flags)
}

/// The fitted body and its report, with the store in `folder`. Nothing that is printed may hold the key.
fn fit_in(folder: &Path, url: &str, flags: &str) -> (String, Value) {
    let mut command = snugfit(&format!(
        "fit --budget 2000 --report report.json --summarizer {url} --summarizer-model gpt-4o-mini \
         --summarizer-key-env TEST_KEY {flags}"
    ));
    command.env("SNUGFIT_STORE", folder.join("store"));
    let finished = feed(command.current_dir(folder).env("TEST_KEY", KEY), chat().to_string());
    assert_eq!(finished.status, 0, "{}", finished.stderr);
    let report = std::fs::read_to_string(folder.join("report.json")).unwrap();
    for told in [&report, &finished.stderr] {
        assert!(!told.contains(KEY) && !told.contains("leaves at nine"), "{told}");
    }
    (finished.stdout, json_lines(&report).remove(0))
}

#[track_caller]
fn assert_falls_back(url: &str, flags: &str, why: &str) {
    let (body, report) = fit(url, flags);
    assert!(body.contains("removed here") && !body.contains("summary"), "{body}");
    assert_eq!(report["changes"][0]["kind"], "drop_history");
    assert_eq!(report["findings"][0]["kind"], "summary_failed");
    assert!(report["findings"][0]["why"].as_str().unwrap().contains(why), "{report}");
}

#[test]
fn an_openai_compatible_endpoint_writes_the_summary() {
    let mock = Mock::replying(200, completion(SUMMARY, "stop"));
    let (body, report) = fit(&mock.url, "");
    assert!(body.contains(&format!("> {SUMMARY}")), "{report}");
    assert_eq!(report["changes"][0]["kind"], "summarize_history");
    let call = &mock.calls()[0];
    assert!(call.head.starts_with("POST /v1/chat/completions "));
    assert!(call.head.contains(&format!("authorization: Bearer {KEY}")));
    assert_eq!((&call.body["model"], &call.body["max_tokens"]), (&json!("gpt-4o-mini"), &json!(200)));
    assert!(call.body["messages"][1]["content"].as_str().unwrap().contains("Assistant: Ferry 0."));
}

#[test]
fn an_anthropic_endpoint_writes_the_summary() {
    let content = json!([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": SUMMARY}]);
    let mock = Mock::replying(200, json!({"content": content, "stop_reason": "end_turn"}));
    let (body, report) = fit(&mock.url, "--summarizer-format anthropic");
    assert!(body.contains(&format!("> {SUMMARY}")) && !body.contains("Hm."), "{report}");
    let call = &mock.calls()[0];
    assert!(call.head.starts_with("POST /v1/messages ") && call.head.contains("anthropic-version"));
    assert!(call.head.contains(&format!("x-api-key: {KEY}")) && call.body["system"].is_string());
}

#[test]
fn separate_runs_share_the_summaries_that_were_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let [empty, good] = ["", SUMMARY].map(|text| Mock::replying(200, completion(text, "stop")));
    fit_in(folder.path(), &empty.url, "");
    let first = fit_in(folder.path(), &good.url, "");
    assert_eq!(fit_in(folder.path(), &good.url, ""), first);
    assert!(first.0.contains(SUMMARY) && good.calls().len() == 1);
    fit_in(folder.path(), &good.url, "--forget-summaries");
    assert_eq!(good.calls().len(), 2);
}

#[test]
fn a_bad_reply_leaves_the_plain_note_and_is_not_repeated() {
    let echo = json!({"error": format!("bad key {KEY} for: It leaves at nine.")});
    for (mock, why) in [
        (Mock::replying(401, &echo), "status 401"),
        (Mock::replying(200, &echo), "expected format"),
        (Mock::replying(200, "<html>"), "expected format"),
        (Mock::replying(200, completion("It leaves at nine", "length")), "token limit"),
        (Mock::replying(200, completion("It leaves at nine", "content_filter")), "declined"),
        (Mock::replying(200, completion(" \n", "stop")), "empty"),
        (Mock::replying(200, completion(&"It leaves at nine. ".repeat(99), "stop")), "slot"),
        (Mock::replying(200, " ".repeat(5 << 20)), "over 4 MiB"),
        (Mock::sending(format!("{KEY}\r\n\r\n")), "connection failed"),
    ] {
        assert_falls_back(&mock.url, "", why);
        assert_eq!(mock.calls().len(), 1, "{why}");
    }
    let cut_short = json!({"content": [{"type": "text", "text": SUMMARY}], "stop_reason": "max_tokens"});
    assert_falls_back(&Mock::replying(200, cut_short).url, "--summarizer-format anthropic", "token limit");
}

#[test]
fn a_server_that_stalls_before_or_within_its_reply_times_out() {
    for sent in ["", "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{"] {
        assert_falls_back(&Mock::sending(sent.into()).url, "--summarizer-timeout 0.2", "within 200ms");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let other = Mock::replying(200, completion(SUMMARY, "stop"));
    let redirect = format!("HTTP/1.1 307 X\r\nlocation: {}\r\ncontent-length: 0\r\n\r\n", other.url);
    assert_falls_back(&Mock::sending(redirect).url, "", "status 307");
    assert!(other.calls().is_empty());
}

#[test]
fn an_https_url_is_never_called_in_the_clear() {
    let mock = Mock::replying(200, completion(SUMMARY, "stop"));
    assert_falls_back(&mock.url.replace("http:", "https:"), "", "connection failed");
    assert!(mock.calls().is_empty());
}

#[test]
fn a_body_cannot_name_a_summariser() {
    let (mock, mut body) = (Mock::replying(200, completion(SUMMARY, "stop")), chat());
    body["snugfit"] = json!({"summarizer": mock.url});
    run("fit --budget 2000", body.to_string()).assert_fails(2, "unknown option");
    assert!(mock.calls().is_empty());
}

#[test]
fn a_summariser_that_cannot_be_used_is_refused_before_any_call() {
    let mock = Mock::replying(200, completion(SUMMARY, "stop"));
    for (flags, words) in [
        ("", "--summarizer-model"),
        ("--summarizer-model mine", "give --summarizer-window"),
        ("--summarizer-model mine --summarizer-window 500", "1024 tokens"),
        ("--summarizer-model gpt-4o --summarizer-timeout 0", "seconds above 0"),
        ("--summarizer-model gpt-4o --summarizer-key-env SNUGFIT_TEST_UNSET", "no such variable"),
    ] {
        run(&format!("fit --summarizer {} {flags}", mock.url), chat().to_string()).assert_fails(2, words);
    }
    assert!(mock.calls().is_empty());
}
