//! The flags for passages and for the policy.

use crate::{Finished, SMALL, feed, run, snugfit, swamped};

fn fit_with_passages(file: &str, flags: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("found.json"), file).unwrap();
    feed(snugfit(&format!("fit --passages found.json {flags}")).current_dir(&folder), SMALL)
}

#[test]
fn passages_come_from_a_file() {
    let file = "\u{feff}[\r\n\"Second.\", {\"text\": \"First.\", \"score\": 1, \"id\": 7}]\r\n";
    let question = fit_with_passages(file, "").json()["messages"][0]["content"].to_string();
    let places = ["First.", "Second.", "Grüße"].map(|text| question.find(text).unwrap());
    assert!(places.is_sorted(), "{question}");
}

#[test]
fn a_bad_file_of_passages_is_named_with_the_place() {
    fit_with_passages("[\"a\",\n}", "").assert_fails(2, "line 2");
    fit_with_passages(r#"["a", {"text": "b", "score": "high"}]"#, "").assert_fails(2, "[1].score");
    fit_with_passages("{}", "").assert_fails(2, "--passages found.json");
    fit_with_passages("[]", "--report found.json").assert_fails(2, "overwrite");
}

#[test]
fn policy_flags_reach_the_ladder() {
    let size = |flags: &str| run(&format!("fit --budget 2000 {flags}"), swamped()).json().to_string().len();
    assert!(size("--result-share 0.2") * 2 < size(""));
    run("fit --budget 2000 --history-share 2", swamped()).assert_fails(2, "a share from 0 to 1");
    let long = format!("[\"{}\"]", "word ".repeat(500));
    assert_eq!(fit_with_passages(&long, "--budget 200").status, 0);
    assert_eq!(fit_with_passages(&long, "--budget 200 --stop-after cap").status, 1);
}
