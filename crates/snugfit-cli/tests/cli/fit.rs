use std::fs::{self, File};

use serde_json::json;

use crate::{SMALL, feed, run, run_with_reports, snugfit, swamped};

#[test]
fn a_request_that_fits_comes_back_byte_for_byte() {
    let odd_text =
        r#"[{"role":"user","content":"\ud800 <|endoftext|>"},{"role":"assistant","content":null}]"#;
    for body in [SMALL, &format!("\n {SMALL}\r\n"), odd_text] {
        let done = run("fit --budget 1000 --quiet", body);
        assert_eq!((done.status, &*done.stdout, &*done.stderr), (0, body, ""));
    }
}

#[test]
fn a_swamped_request_comes_back_within_budget_with_an_account() {
    let (done, reports) = run_with_reports("fit --budget 1000", swamped());
    assert!(done.json()["messages"][2]["content"].as_str().unwrap().contains("[snugfit:"));
    assert!(done.stderr.contains("messages[2]"), "{}", done.stderr);
    assert_eq!(reports[0]["changes"][0]["kind"], "cap_tool_result");
    assert!(run("count --json", &done.stdout).json()["at_most"].as_u64().unwrap() <= 1000);
}

#[test]
fn strict_mode_and_pins_turn_a_cut_into_a_refusal() {
    for flag in ["--strict", "--pin 0,2", "--strict --quiet"] {
        let (done, reports) = run_with_reports(&format!("fit --budget 1000 {flag}"), swamped());
        assert_eq!((done.status, &*done.stdout), (1, ""), "{flag}");
        assert_eq!(done.stderr.lines().count() == 1, flag.contains("quiet"), "{}", done.stderr);
        assert_eq!(reports[0]["status"], "overflow");
        assert_eq!(reports[0]["largest"][0]["at"], "messages[2]");
    }
}

#[test]
fn the_latest_user_message_is_cut_only_on_request() {
    let body = json!([{"role": "user", "content": "many words ".repeat(2_000)}]).to_string();
    assert_eq!(run("fit --model gpt-4o --budget 500", &body).status, 1);
    let fitted = run("fit --model gpt-4o --budget 500 --cut-user-input", &body).json();
    assert!(fitted[0]["content"].as_str().unwrap().contains("[snugfit:"));
}

#[test]
fn options_in_the_body_win_over_flags_and_are_removed() {
    let body = SMALL.replacen('{', r#"{"snugfit": {"budget": 900}, "#, 1);
    let (done, reports) = run_with_reports("fit --budget 1", body);
    assert_eq!(done.json().get("snugfit"), None);
    assert_eq!(reports[0]["budget"], 900);
}

#[test]
fn an_unknown_model_needs_a_window_or_a_budget() {
    run("fit --model home-made", SMALL).assert_fails(2, "window");
    let (_, reports) = run_with_reports("fit --model home-made --window 50000", SMALL);
    assert_eq!(reports[0]["budget_from"], "window");
}

#[test]
fn a_report_never_overwrites_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let request = folder.path().join("request.json");
    fs::write(&request, SMALL).unwrap();
    fs::hard_link(&request, folder.path().join("link.json")).unwrap();
    for args in
        ["request.json --report ./request.json", "request.json --report link.json", "--report link.json"]
    {
        let mut command = snugfit(&format!("fit --budget 1000 {args}"));
        command.current_dir(&folder).stdin(File::open(&request).unwrap());
        feed(&mut command, "").assert_fails(2, "would overwrite the input");
        assert_eq!(fs::read_to_string(&request).unwrap(), SMALL);
    }
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    run("fit --budget 1000 --report no/such/folder", SMALL).assert_fails(2, "cannot write no/such/folder");
}
