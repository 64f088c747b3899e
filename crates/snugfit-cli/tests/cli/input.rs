use snugfit::{MAX_BODY_BYTES, MAX_NESTING};

use crate::{SMALL, run};

#[test]
fn byte_order_marks_and_utf16_give_the_same_result() {
    let line = format!("{SMALL}\n");
    let marked = format!("\u{feff}{line}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for saved in [marked.as_bytes(), &utf16(u16::to_le_bytes), &utf16(u16::to_be_bytes)] {
        assert_eq!(run("fit --budget 1000", saved).stdout, line);
        assert_eq!(run("fit - --budget 1000 --jsonl", saved).stdout, line);
    }
}

#[test]
fn malformed_utf8_is_refused_with_or_without_a_mark() {
    for mark in ["", "\u{feff}"] {
        let body = [mark.as_bytes(), b"[{\"role\": \"user\", \"content\": \"caf\xe9\"}]"].concat();
        run("fit --budget 1000", body).assert_fails(2, "UTF-8");
    }
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let depth = MAX_NESTING + 1;
    let nested = SMALL.replacen('{', &format!(r#"{{"x": {}{}, "#, "[".repeat(depth), "]".repeat(depth)), 1);
    let cases = [
        ("{\n\"messages\": [,]}", "line 2"),
        (r#"{"messages": [{"role": "user", "content": "Hi"}, 7]}"#, "messages[1]"),
        (&SMALL.replacen('{', r#"{"snugfit": {"bugdet": 1}, "#, 1), "bugdet"),
        (&nested, &MAX_NESTING.to_string()),
    ];
    for (body, words) in cases {
        let done = run("fit --budget 1000 --quiet", body);
        done.assert_fails(2, words);
        assert_eq!(done.stdout, "");
    }
}

#[test]
fn bad_usage_names_the_fault() {
    run("fit --budget lots", SMALL).assert_fails(2, "--budget");
    run("count --format smoke-signals", SMALL).assert_fails(2, "openai-chat");
    run("count no-such-file.json", "").assert_fails(2, "cannot read no-such-file.json");
    assert_eq!(run("--help", "").status, 0);
}

#[test]
fn a_missing_or_needless_jsonl_flag_is_named() {
    run("count", format!("{SMALL}\r\n\r\n{SMALL}\r\n")).assert_fails(2, "pass --jsonl");
    run("count --jsonl", "{\n  \"messages\": []\n}\n").assert_fails(2, "leave out --jsonl");
}

#[test]
fn a_body_past_the_size_limit_is_refused() {
    let padded = SMALL.to_owned() + &" ".repeat(MAX_BODY_BYTES + 1 - SMALL.len());
    run("count", padded).assert_fails(2, "64 MiB");
}

#[test]
fn the_start_of_an_oversized_file_never_passes_for_the_whole() {
    let padding = " ".repeat(snugfit::MAX_BODY_BYTES);
    run("models gpt-4o --models -", format!("{{}}{padding}and more")).assert_fails(2, "64 MiB");
    run("diagnose", format!(r#"{{"body": ""}}{padding}and more"#)).assert_fails(2, "64 MiB");
}
