use crate::{SMALL, json_lines, run, swamped};

#[test]
fn the_plain_count_is_the_sum_of_the_blocks() {
    let count = run("count --json", swamped()).json();
    let sum: u64 = count["blocks"].as_object().unwrap().values().filter_map(|tokens| tokens.as_u64()).sum();
    assert!(sum > 5_000);
    assert_eq!(run("count", swamped()).stdout, format!("{sum}\n"));
}

#[test]
fn flags_choose_the_model_and_the_format() {
    let count = run("count --json --model claude-sonnet-4-5 --format anthropic", SMALL).json();
    assert_eq!(count["model"], "claude-sonnet-4-5");
    assert_eq!(count["format"], "anthropic");
}

#[test]
fn an_invalid_request_keeps_its_line() {
    let (input, tokens) = (format!("nonsense\n{SMALL}\n"), run("count", SMALL).json());
    assert_eq!(run("count --jsonl", &input).stdout, format!("invalid\n{tokens}\n"));
    let counts = json_lines(&run("count --jsonl --json", &input).stdout);
    assert_eq!(counts[0]["status"], "invalid");
    assert_eq!(counts[1]["tokens"], tokens);
}
